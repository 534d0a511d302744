// The `openmp` and `serial` paths: shares the work out among threads. Their number never changes a result.
#include <algorithm>
#include <numeric>

#include "kernels/apps/cryoem/engine/cpu_axis.hpp"
#include "kernels/apps/cryoem/engine/cpu_kernels.hpp"
#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t chunk_floats_per_thread = 256 << 10;
constexpr std::size_t least_shared_floats = 1 << 16;
constexpr int blocks_in_pile = 16;  // Of all planes together.
constexpr int panels_at_once = 8;

class HostArray final : public Array {
 public:
  explicit HostArray(std::size_t floats) : values(new float[floats]), floats_(floats) {}

  std::size_t size() const override { return floats_; }
  void write(std::size_t offset, std::span<const float> from) override {
    std::ranges::copy(from, values.get() + offset);
  }
  void read(std::size_t offset, std::span<float> to) const override {
    std::copy_n(values.get() + offset, to.size(), to.data());
  }

  void write_aside(std::size_t offset, std::span<const float> from) override { write(offset, from); }

  const std::unique_ptr<float[]> values;

 private:
  std::size_t floats_;
};

float* data_of(const Array& array) { return static_cast<const HostArray&>(array).values.get(); }

cpu::SpectraView view_of(const Spectra& spectra) { return {spectra.lattice, data_of(*spectra.array)}; }

std::span<const Plane> planes_of(const Shots& shots, std::size_t shot) {
  return std::span(shots.planes).subspan(shot * shots.planes_each(), shots.planes_each());
}

// Each batch of deposits takes the sums through the cache once. So large sums want a large batch, however few
// the threads are, or the way to the memory sets the pace.
std::size_t deposits_at_once(const Lattice& lattice, int threads) {
  constexpr std::size_t for_each_thread = 128 << 10;
  constexpr std::size_t most_for_sums = 2 << 20;
  constexpr std::size_t points_a_deposit = 4;
  return std::max(for_each_thread * threads, std::min(lattice.points(1) / points_a_deposit, most_for_sums));
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(threads), axes_(threads) {}

  int threads() const override { return threads_; }
  WorkSizes sizes() const override {
    return {.chunk_floats = chunk_floats_per_thread * threads_,
            .batch_floats = 256 << 10,
            .batch_references = 32,
            .searchers = threads_,
            .class_floats = 64 << 20,
            .summed_floats = 4 << 20};
  }

  // The threads share the cost of getting the pages.
  std::unique_ptr<Array> allocate(std::size_t floats) override {
    auto array = std::make_unique<HostArray>(floats);
    const std::size_t pieces = floats < least_shared_floats ? 1 : threads_;
    parallel_for(threads_, static_cast<int>(pieces), [&](std::size_t piece, int /*thread*/) {
      float* const values = array->values.get();
      std::fill(values + floats * piece / pieces, values + floats * (piece + 1) / pieces, 0.0F);
    });
    return array;
  }

  std::unique_ptr<Array> allocate_raw(std::size_t floats) override { return allocate(floats); }

  void transform_axis(const AxisPass& pass, const Array& from, Array& to) override {
    axes_.run(pass, data_of(from), data_of(to));
  }

  void project(const Spectra& model, const Shots& shots, const Points& points, Array& values) override {
    parallel_for(threads_, shots.count(), [&](std::size_t shot, int /*thread*/) {
      cpu::project(view_of(model), shots.shots[shot], shots.planes[shot], points,
                   data_of(values) + shot * points.count() * spectrum_floats);
    });
  }

  std::vector<Overlap> overlap(const Spectra& model, const Spectra& images, const Shots& shots,
                               const Points& points) override {
    std::vector<Overlap> overlaps(shots.planes.size());
    parallel_for(threads_, shots.count(), [&](std::size_t shot, int /*thread*/) {
      cpu::overlap(view_of(model), view_of(images), shots.shots[shot], planes_of(shots, shot), points,
                   &overlaps[shot * shots.planes_each()]);
    });
    return overlaps;
  }

  // First the threads share out the images' points, and then the layers of the sums.
  double back_project(const Spectra* model, const Spectra& images, const Shots& shots, const Points& points,
                      Spectra& sums) override {
    const cpu::SpectraView source{sums.lattice, model != nullptr ? data_of(*model->array) : nullptr};
    const int planes = shots.planes_each();
    const std::vector<Range> parts =
        split({0, points.count()}, std::max(blocks_in_pile / planes, 1) * cpu::block_points);
    const std::size_t at_once =
        std::max<std::size_t>(deposits_at_once(sums.lattice, threads_) / threads_ / parts[0].size() / planes,
                              1) *
        threads_;
    std::vector<double> powers(shots.count() * parts.size());
    piles_.resize(std::max(piles_.size(), std::min(at_once, powers.size())));
    for (std::size_t first = 0; first < powers.size(); first += at_once) {
      const auto piles = std::span(piles_).first(std::min(at_once, powers.size() - first));
      parallel_for(threads_, static_cast<int>(piles.size()), [&](int item, int /*thread*/) {
        const std::size_t shot = (first + item) / parts.size();
        powers[first + item] =
            cpu::fill_pile(source, view_of(images), shots.shots[shot], planes_of(shots, shot), points,
                           parts[(first + item) % parts.size()], piles[item]);
      });
      add_piles(piles, sums);
    }
    return std::accumulate(powers.begin(), powers.end(), 0.0);
  }

  void multiply(const Multiplication& shape, const Array& left, const Array& right, Array& product) override {
    constexpr int item_columns = panels_at_once * Multiplication::column_multiple;
    const int items_each = (shape.columns + item_columns - 1) / item_columns;
    parallel_for(threads_, shape.batches * items_each, [&](int item, int /*thread*/) {
      const auto start = [&](const Array& array, const Multiplication::Operand& operand) {
        return data_of(array) + operand.start + item / items_each * operand.batch_stride;
      };
      const int first = item % items_each * item_columns;
      for (int column = first; column < std::min(first + item_columns, shape.columns);
           column += Multiplication::column_multiple) {
        cpu::multiply_panel(shape, start(left, shape.left), start(right, shape.right) + column,
                            start(product, shape.product) + column);
      }
    });
  }

  void fold_rings(const RingShape& shape, int images, int padded_points, const Array& rings,
                  const Array& phases, Array& folded) override {
    parallel_for(threads_, shape.quarter, [&](int j, int /*thread*/) {
      for (int pair = j * shape.rings; pair < (j + 1) * shape.rings; ++pair)
        cpu::fold_pair(shape, images, padded_points, pair, data_of(rings), data_of(phases), data_of(folded));
    });
  }

  std::vector<Peak> find_peaks(const RingShape& shape, int images, int references,
                               const Array& parts) override {
    std::vector<Peak> peaks(static_cast<std::size_t>(references) * images);
    parallel_for(threads_, references, [&](std::size_t reference, int /*thread*/) {
      std::vector<float> heights(shape.columns);
      std::vector<float> places(shape.columns);
      cpu::find_column_peaks(shape, references, data_of(parts) + reference * shape.columns, heights.data(),
                             places.data());
      for (std::ptrdiff_t image = 0; image < images; ++image) {
        const auto first = heights.begin() + image * shape.shifts;
        const auto best = std::max_element(first, first + shape.shifts);
        peaks[reference * images + image] = {
            *best, static_cast<float>((best - first) * shape.quarter * 4) + places[best - heights.begin()]};
      }
    });
    return peaks;
  }

 private:
  // From the middle outwards: a volume's middle layers get the most, and the threads should end together.
  void add_piles(std::span<const cpu::Pile> piles, Spectra& sums) const {
    const int first = std::ranges::min_element(piles, {}, &cpu::Pile::first_layer)->first_layer;
    const int last = std::ranges::max_element(piles, {}, &cpu::Pile::end_layer)->end_layer();
    parallel_for(threads_, last - first + 1, [&](int turn, int /*thread*/) {
      cpu::add_to_layer(piles, view_of(sums), (first + last) / 2 + (turn % 2 != 0 ? turn + 1 : -turn) / 2);
    });
  }

  int threads_;
  cpu::AxisTransforms axes_;
  std::vector<cpu::Pile> piles_;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(int threads) { return std::make_unique<CpuEngine>(threads); }

}  // namespace traygrid::cryoem
