// The `openmp` and `serial` paths. Threads share out views to filter and tiles to back-project, so the result
// does not depend on their number.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "kernels/apps/tomography/reconstruction/cpu_back_projection.hpp"
#include "kernels/apps/tomography/reconstruction/ramp_filter.hpp"
#include "kernels/apps/tomography/reconstruction/stages.hpp"
#include "kernels/devices/fft.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

// Enough to make the cost of adding a tile to the slices small, and 48 MB of bins for 2048 columns.
constexpr int most_views = 256;

class CpuStages final : public Stages {
 public:
  CpuStages(const Geometry& geometry, int threads)
      : geometry_(geometry),
        threads_(threads),
        response_(filter_response(geometry)),
        first_bin_(static_cast<int>(std::floor(geometry.center)) -
                   reach_in_bins(geometry.columns, cpu_tile_side)),
        bins_(2 * reach_in_bins(geometry.columns, cpu_tile_side) + 1),
        views_(std::min<std::size_t>(most_views, geometry.angles.size())),
        tiles_(threads) {
    const std::size_t floats = views_.size() * bins_ * batch_slices;
    filtered_ = hwy::AllocateAligned<float>(floats);
    if (!filtered_) throw std::bad_alloc();
    std::fill_n(filtered_.get(), floats, 0.0F);
    for (int thread = 0; thread < threads; ++thread) transforms_.emplace_back(response_.size());
  }

  int views_at_once() const override { return static_cast<int>(views_.size()); }
  int rows_at_once() const override { return geometry_.columns; }

  void filter(const Batch& batch, Extent views) override {
    parallel_for(threads_, views.count, [&](int item, int thread) {
      const int view = views.first + item;
      float* bins = filtered_.get() + item * bins_ * batch_slices;
      views_[item] = {std::cos(geometry_.angles[view]), std::sin(geometry_.angles[view]), bins};
      for (int slice = 0; slice < batch.count; slice += 2) {
        load_pair(batch, view, slice, transforms_[thread].values());
        convolve(transforms_[thread]);
        store_pair(transforms_[thread].values(), bins + slice);
      }
    });
  }

  void back_project(const Batch& batch, Extent views, Extent /*rows*/) override {
    const int middle = geometry_.columns / 2;
    const int across = divide_up(geometry_.columns, cpu_tile_side);
    parallel_for(threads_, across * across, [&](int item, int thread) {
      const int row = item / across * cpu_tile_side;
      const int column = item % across * cpu_tile_side;
      if (!geometry_.wanted.touches({column, column + cpu_tile_side}, {row, row + cpu_tile_side})) return;
      Tile& tile = tiles_[thread];
      tile = {};
      back_project_tile(std::span(views_).first(views.count),
                        {column - middle, row - middle, geometry_.center - first_bin_}, batch.count, tile);
      add_to_slices(tile, row, column, views.first == 0, batch);
    });
  }

 private:
  void load_pair(const Batch& batch, int view, int slice, std::span<std::complex<float>> values) const {
    const std::size_t columns = geometry_.columns;
    const std::size_t sinogram_size = geometry_.angles.size() * columns;
    const float* real = &batch.sinograms[slice * sinogram_size + view * columns];
    const float* imaginary = slice + 1 < batch.count ? real + sinogram_size : real;
    const auto weight = static_cast<float>(geometry_.weights[view]);
    for (std::size_t i = 0; i < columns; ++i) values[i] = {weight * real[i], weight * imaginary[i]};
    std::ranges::fill(values.subspan(columns), std::complex<float>());
  }

  void convolve(Fft<float>& transform) const {
    const auto values = transform.values();
    transform.forward();
    for (std::size_t k = 0; k < values.size(); ++k) values[k] *= response_[k];
    transform.backward();
  }

  void store_pair(std::span<const std::complex<float>> values, float* bins) const {
    for (std::size_t bin = 0; bin < bins_; ++bin) {
      const auto value = values[(first_bin_ + bin) & (values.size() - 1)];
      bins[bin * batch_slices] = value.real();
      bins[bin * batch_slices + 1] = value.imag();
    }
  }

  void add_to_slices(const Tile& tile, int first_row, int first_column, bool afresh,
                     const Batch& batch) const {
    const std::size_t side = geometry_.columns;
    const int rows = std::min(cpu_tile_side, geometry_.columns - first_row);
    const int columns = std::min(cpu_tile_side, geometry_.columns - first_column);
    for (int row = 0; row < rows; ++row) {
      for (int slice = 0; slice < batch.count; ++slice) {
        float* pixels = &batch.slices[(slice * side + first_row + row) * side + first_column];
        if (afresh) std::fill_n(pixels, columns, 0.0F);
        for (int column = 0; column < columns; ++column) pixels[column] += tile.sums[row][column][slice];
      }
    }
  }

  Geometry geometry_;
  int threads_;
  std::vector<float> response_;
  int first_bin_;  // The detector position of bin 0.
  std::size_t bins_;
  hwy::AlignedFreeUniquePtr<float[]> filtered_;  // [view][bin][batch_slices]
  std::vector<FilteredView> views_;
  std::vector<Tile> tiles_;  // One for each thread, as are the transforms.
  std::vector<Fft<float>> transforms_;
};

}  // namespace

std::unique_ptr<Stages> make_cpu_stages(const Geometry& geometry, int threads) {
  return std::make_unique<CpuStages>(geometry, threads);
}

}  // namespace traygrid::fbp
