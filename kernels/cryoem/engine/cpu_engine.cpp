// The `openmp` and `serial` paths: shares the work out among threads. Their number never changes a result.
#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/cryoem/engine/cpu_axis.hpp"
#include "kernels/cryoem/engine/cpu_kernels.hpp"
#include "kernels/cryoem/engine/engine.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t chunk_floats_per_thread = 256 << 10;
constexpr int deposits_per_thread = 256;
constexpr int panels_at_once = 8;

class HostArray final : public Array {
 public:
  // The threads share the cost of getting the pages.
  HostArray(std::size_t floats, int threads) : values(new float[floats]), floats_(floats) {
    constexpr std::size_t piece = 1 << 19;
    parallel_for(threads, static_cast<int>((floats + piece - 1) / piece),
                 [&](std::size_t item, int /*thread*/) {
                   std::fill_n(values.get() + item * piece, std::min(piece, floats - item * piece), 0.0F);
                 });
  }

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

int sample_layer(const cpu::Cells& cells, std::size_t number) {
  constexpr std::size_t stride = 101;  // A prime, so as not to keep step with the images' rows.
  return cells.layer[number * stride % cells.count];
}

// The bounds of so many bands of layers that each get as many of the samples.
std::vector<int> even_bands(std::span<const int> samples, int bands) {
  const auto [lowest, highest] = std::ranges::minmax(samples);
  std::vector<std::size_t> up_to(highest - lowest + 1);
  for (const int layer : samples) ++up_to[layer - lowest];
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  std::vector<int> bounds{0};
  for (int band = 1; band < bands; ++band) {
    const auto last = std::ranges::upper_bound(up_to, samples.size() * band / bands);
    bounds.push_back(lowest + static_cast<int>(last - up_to.begin()) + 1);
  }
  bounds.push_back(std::numeric_limits<int>::max());
  return bounds;
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(int threads) : threads_(threads), axes_(threads) {}

  int threads() const override { return threads_; }
  Appetite appetite() const override {
    return {.chunk_floats = chunk_floats_per_thread * threads_,
            .batch_floats = 256 << 10,
            .batch_references = 32,
            .searchers = threads_,
            .class_floats = 64 << 20};
  }

  std::unique_ptr<Array> allocate(std::size_t floats) override {
    return std::make_unique<HostArray>(floats, threads_);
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

  // First the threads share out blocks of points, and then the layers of the sums.
  double back_project(const Spectra* model, const Spectra& images, const Shots& shots, const Points& points,
                      Spectra& sums) override {
    const cpu::SpectraView source{sums.lattice, model != nullptr ? data_of(*model->array) : nullptr};

    const int blocks = (points.count() + cpu::block_points - 1) / cpu::block_points;
    const std::size_t planes = shots.planes_each();
    const int at_once = std::max(deposits_per_thread / shots.planes_each(), 1) * threads_;
    const std::span<cpu::Deposit> room = deposits(at_once * planes);
    std::vector<int> samples(room.size());
    std::vector<float> powers(static_cast<std::size_t>(shots.count()) * blocks);
    for (int first = 0; first < std::ssize(powers); first += at_once) {
      const int count = std::min(at_once, static_cast<int>(powers.size()) - first);
      parallel_for(threads_, count, [&](int item, int /*thread*/) {
        const int shot = (first + item) / blocks;
        powers[first + item] =
            cpu::prepare_deposits(source, view_of(images), shots.shots[shot], planes_of(shots, shot), points,
                                  (first + item) % blocks * cpu::block_points, &room[item * planes]);
        for (std::size_t i = item * planes; i < (item + 1) * planes; ++i)
          samples[i] = sample_layer(room[i].cells, i);
      });
      const auto made = room.first(count * planes);
      const std::vector<int> bounds = even_bands(std::span(samples).first(made.size()), threads_);
      parallel_for(threads_, threads_, [&](int band, int /*thread*/) {
        cpu::add_deposits(made, view_of(sums), bounds[band], bounds[band + 1]);
      });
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
  // They are left undefined, so that the threads which fill them share the cost of getting their pages.
  std::span<cpu::Deposit> deposits(std::size_t count) {
    if (count > deposit_count_) deposits_ = std::make_unique_for_overwrite<cpu::Deposit[]>(count);
    deposit_count_ = std::max(deposit_count_, count);
    return {deposits_.get(), count};
  }

  int threads_;
  cpu::AxisTransforms axes_;
  std::unique_ptr<cpu::Deposit[]> deposits_;
  std::size_t deposit_count_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(int threads) { return std::make_unique<CpuEngine>(threads); }

}  // namespace traygrid::cryoem
