// The `cuda` and `opencl` paths: fits the work to the device's memory, moves the data and launches kernels.
#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/fbp/reconstruction/gpu_constants.h"
#include "kernels/fbp/reconstruction/gpu_filter.hpp"
#include "kernels/fbp/reconstruction/stages.hpp"

namespace traygrid::embedded {
std::string_view fbp_source();
std::string_view fbp_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::fbp {
namespace {

static_assert(bin_slices == batch_slices);
constexpr std::size_t bin_bytes = batch_slices * sizeof(float);

std::int64_t fixed_point(double value) { return std::llround(std::ldexp(value, fraction_bits)); }

std::vector<std::int32_t> directions_of(const Geometry& geometry) {
  std::vector<std::int32_t> directions;
  for (const double angle : geometry.angles) {
    directions.push_back(static_cast<std::int32_t>(fixed_point(std::cos(angle))));
    directions.push_back(static_cast<std::int32_t>(fixed_point(std::sin(angle))));
  }
  return directions;
}

struct TileKernel {
  std::unique_ptr<GpuKernel> kernel;
  int side = 0;
  int threads = 0;
};

TileKernel choose_tile_kernel(Gpu& gpu, GpuProgram& program) {
  TileKernel large{program.kernel("back_project_large_tiles"), large_tile_side, large_tile_threads};
  if (gpu.max_group_threads(*large.kernel) >= large.threads) return large;
  TileKernel small{program.kernel("back_project_small_tiles"), small_tile_side, small_tile_threads};
  if (gpu.max_group_threads(*small.kernel) >= small.threads) return small;
  throw unavailable(
      "back-projection needs groups of {} threads, but this device allows {}: use another back end",
      small.threads, gpu.max_group_threads(*small.kernel));
}

struct Portion {
  int rows = 0;
  int views = 0;
};

// Rows of slices get a quarter of the memory at most, and views another: the rest is left to the desktop.
Portion fit_portion(const Geometry& geometry, std::size_t length, const GpuLimits& limits) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  // A desktop freezes while a kernel runs, and its driver gives up after two seconds.
  constexpr std::size_t most_updates = std::size_t{1} << 35;
  constexpr std::size_t most_views = 4096;
  const std::size_t bytes = std::min({most_bytes, limits.memory_bytes / 4, limits.buffer_bytes});
  const std::size_t columns = geometry.columns;
  const std::size_t rows = std::min(columns, bytes / (columns * bin_bytes));
  const std::size_t views_that_fit = bytes / ((length + columns) * bin_bytes);
  if (views_that_fit == 0) {
    throw unavailable("this GPU has too little free memory for {} columns: use another device", columns);
  }
  const std::size_t views = std::min(
      {geometry.angles.size(), views_that_fit, most_views, most_updates / (rows * columns * batch_slices)});
  return {static_cast<int>(rows), static_cast<int>(views)};
}

class GpuStages final : public Stages {
 public:
  GpuStages(const Geometry& geometry, Gpu& gpu)
      : gpu_(gpu),
        columns_(geometry.columns),
        views_(static_cast<int>(geometry.angles.size())),
        center_(fixed_point(geometry.center)),
        program_(gpu.load({embedded::fbp_source(), embedded::fbp_fatbin()})),
        filter_(gpu, *program_, geometry),
        tiles_(choose_tile_kernel(gpu, *program_)),
        portion_(fit_portion(geometry, filter_.length(), gpu.limits())),
        directions_(gpu.upload(directions_of(geometry))),
        sinograms_(gpu.allocate(bin_bytes * portion_.views * columns_)),
        bins_(gpu.allocate(bin_bytes * portion_.views * filter_.length())),
        slices_(gpu.allocate(bin_bytes * portion_.rows * columns_)) {}

  int views_at_once() const override { return portion_.views; }
  int rows_at_once() const override { return portion_.rows; }

  void filter(const Batch& batch, Range views) override {
    for (int slice = 0; slice < batch.count; ++slice) {
      const auto bytes = std::as_bytes(lines(batch.sinograms, slice * views_ + views.first, views.count));
      sinograms_->write(slice * bytes.size(), bytes);
    }
    filter_.run(*sinograms_, batch.count, views, *bins_);
  }

  void back_project(const Batch& batch, Range views, Range rows) override {
    gpu_.launch(*tiles_.kernel, {tiles_over(columns_), tiles_over(rows.count), tiles_.threads},
                {slices_.get(), columns_, rows.first, rows.count, bins_.get(), filter_.length(),
                 directions_.get(), views.first, views.count, center_});
    if (views.end() < views_) return;
    for (int slice = 0; slice < batch.count; ++slice) {
      const auto bytes =
          std::as_writable_bytes(lines(batch.slices, slice * columns_ + rows.first, rows.count));
      slices_->read(slice * bytes.size(), bytes);
    }
  }

 private:
  int tiles_over(int pixels) const { return (pixels + tiles_.side - 1) / tiles_.side; }

  template <typename Value>
  std::span<Value> lines(std::span<Value> all, std::size_t first, std::size_t count) const {
    return all.subspan(first * columns_, count * columns_);
  }

  Gpu& gpu_;
  int columns_;
  int views_;
  std::int64_t center_;
  std::unique_ptr<GpuProgram> program_;
  GpuFilter filter_;
  TileKernel tiles_;
  Portion portion_;
  std::unique_ptr<GpuBuffer> directions_;
  std::unique_ptr<GpuBuffer> sinograms_;
  std::unique_ptr<GpuBuffer> bins_;
  std::unique_ptr<GpuBuffer> slices_;
};

}  // namespace

std::unique_ptr<Stages> make_gpu_stages(const Geometry& geometry, Gpu& gpu) {
  return std::make_unique<GpuStages>(geometry, gpu);
}

}  // namespace traygrid::fbp
