// The `openmp` and `serial` paths. Threads share out views to project, tiles to back-project and rows to sum.
#include <algorithm>

#include "kernels/apps/tomography/iterative/algebra.hpp"
#include "kernels/apps/tomography/iterative/constants.h"
#include "kernels/apps/tomography/iterative/cpu_loops.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

constexpr int cache_line_floats = 16;

// Slices that are projected together: `sharing_slices`, and those that are left one by one.
std::vector<Range> sharing_groups(int slices) {
  const int shared = slices - slices % sharing_slices;
  std::vector<Range> groups = split({0, shared}, sharing_slices);
  for (int slice = shared; slice < slices; ++slice) groups.push_back({slice, slice + 1});
  return groups;
}

// A copy of a stack whose lines have margins of zeros. Its pitches are odd numbers of cache lines, so that
// lines which are read together do not compete for one place in the cache.
class PaddedStack {
 public:
  explicit PaddedStack(Shape shape)
      : length_(shape.columns),
        line_pitch_(std::ptrdiff_t{divide_up(length_ + line_margin, cache_line_floats) | 1} *
                    cache_line_floats),
        slice_pitch_(line_pitch_ * (shape.rows | 1)) {}

  void make_room(int slices) {
    values_.resize(std::max<std::size_t>(values_.size(), slices * slice_pitch_ + line_margin));
  }
  float* line(int slice, int index) {
    return &values_[line_margin + slice * slice_pitch_ + index * line_pitch_];
  }
  PaddedLines lines(Range slices) {
    return {line(slices.first, 0), line_pitch_, slice_pitch_, length_, slices.size()};
  }

 private:
  int length_;
  std::ptrdiff_t line_pitch_;  // Neighbouring lines share a margin.
  std::ptrdiff_t slice_pitch_;
  std::vector<float> values_;
};

template <typename AnyStack>
auto rows_in(AnyStack& stack, int image, Range rows) {
  const std::size_t columns = stack.shape.columns;
  return std::span(stack.on_host)
      .subspan(image * stack.shape.image_pixels() + rows.first * columns, rows.size() * columns);
}

template <typename AnyStack>
auto row_in(AnyStack& stack, int image, int row) {
  return rows_in(stack, image, {row, row + 1});
}

class CpuAlgebra final : public Algebra {
 public:
  CpuAlgebra(const Rays& rays, int threads)
      : rays_(rays),
        views_(steps_of(rays)),
        threads_(threads),
        rows_(rays.slices(1)),
        columns_(rays.slices(1)),
        bins_(rays.sinograms(1)),
        scratch_(threads) {}

  Stack filled(Shape shape, float value) override { return {shape, std::vector(shape.pixels(), value)}; }
  void write(Stack& stack, int image, std::span<const float> values) override {
    std::ranges::copy(values, rows_in(stack, image, {0, stack.shape.rows}).begin());
  }
  void read(const Stack& stack, int image, std::span<float> values) override {
    std::ranges::copy(rows_in(stack, image, {0, stack.shape.rows}), values.begin());
  }

  void project(const Stack& slices, Stack& sinograms) override {
    // A thread reads whole slices for its views, so with few of them it would wait for memory.
    constexpr int fewest_views = 2;
    constexpr int most_views = 16;
    constexpr int items_a_thread = 2;
    copy_lines(slices);
    const std::vector<Range> groups = sharing_groups(slices.shape.images);
    const int count = static_cast<int>(groups.size());
    const int even_share = divide_up(count * rays_.views(), items_a_thread * threads_);
    const std::vector<Range> parts =
        split({0, rays_.views()}, std::clamp(even_share, fewest_views, most_views));
    parallel_for(threads_, count * static_cast<int>(parts.size()), [&](int item, int thread) {
      const Range group = groups[item / parts.size()];
      const Range views = parts[item % parts.size()];
      loops_.project(rows_.lines(group), columns_.lines(group),
                     std::span(views_).subspan(views.first, views.size()), rays_.gains,
                     rows_in(sinograms, group.first, views).data(), sinograms.shape.image_pixels(),
                     scratch_[thread]);
    });
  }

  void back_project(const Stack& sinograms, Stack& slices) override {
    bins_.make_room(sinograms.shape.images);
    for_each_row(sinograms.shape, [&](int slice, int view) {
      loops_.multiply({bins_.line(slice, view), rays_.gains.size()}, row_in(sinograms, slice, view).data(),
                      rays_.gains.data());
    });
    const std::vector<Range> groups = sharing_groups(slices.shape.images);
    const int across = divide_up(rays_.side, cpu_tile_columns);
    const int tiles = across * divide_up(rays_.side, cpu_tile_rows);
    parallel_for(threads_, static_cast<int>(groups.size()) * tiles, [&](int item, int /*thread*/) {
      const Range group = groups[item / tiles];
      loops_.back_project(bins_.lines(group), views_, item % tiles / across * cpu_tile_rows,
                          item % across * cpu_tile_columns, row_in(slices, group.first, 0).data(),
                          rays_.side);
    });
  }

  void combine(Stack& out, const Factors& a, const Stack& x, const Factors& b, const Stack& y) override {
    for_each_band(out.shape, [&](int image, Range rows) {
      loops_.combine(rows_in(out, image, rows), a[image], rows_in(x, image, rows).data(), b[image],
                     rows_in(y, image, rows).data());
    });
  }

  void raise(Stack& out, float factor, const Stack& x) override {
    for_each_band(out.shape, [&](int image, Range rows) {
      loops_.raise(rows_in(out, image, rows), factor, rows_in(x, image, rows).data());
    });
  }

  void weigh(Stack& out, const Stack& weights) override {
    for_each_band(out.shape, [&](int image, Range rows) {
      const std::span<float> values = rows_in(out, image, rows);
      loops_.multiply(values, values.data(), rows_in(weights, 0, rows).data());
    });
  }

  std::vector<float> column_products(const Stack& x, const Stack& y) override {
    const std::size_t columns = x.shape.columns;
    std::vector<float> sums(x.shape.images * columns);
    parallel_for(threads_for(x.shape), x.shape.images, [&](int image, int /*thread*/) {
      for (int row = 0; row < x.shape.rows; ++row)
        loops_.add_products(std::span(sums).subspan(image * columns, columns), row_in(x, image, row).data(),
                            row_in(y, image, row).data());
    });
    return sums;
  }

  void add_gradient(Stack& across, Stack& down, const Factors& steps, const Stack& x,
                    const Factors& limits) override {
    for_each_row(x.shape, [&](int image, int row) {
      loops_.add_gradient(row_in(across, image, row), row_in(down, image, row).data(), steps[image],
                          row_in(x, image, row).data(),
                          row_in(x, image, std::min(row + 1, x.shape.rows - 1)).data(), limits[image]);
    });
  }

  void add_divergence(Stack& out, const Stack& across, const Stack& down) override {
    const std::vector<float> zeros(out.shape.columns);
    for_each_row(out.shape, [&](int image, int row) {
      loops_.add_divergence(row_in(out, image, row), row_in(across, image, row).data(),
                            row_in(down, image, row).data(),
                            row > 0 ? row_in(down, image, row - 1).data() : zeros.data());
    });
  }

 private:
  // A sum over a small stack takes less time than it does to gather the threads.
  int threads_for(Shape shape) const {
    constexpr std::uint64_t least_pixels = 1 << 17;
    return shape.pixels() > least_pixels ? threads_ : 1;
  }

  // Calls `work(image, rows)` side by side.
  template <typename Work>
  void for_each_band(Shape shape, const Work& work) const {
    constexpr int band_rows = 32;
    const int bands = divide_up(shape.rows, band_rows);
    parallel_for(threads_for(shape), shape.images * bands, [&](int item, int /*thread*/) {
      const int first = item % bands * band_rows;
      work(item / bands, Range{first, std::min(first + band_rows, shape.rows)});
    });
  }

  template <typename Work>
  void for_each_row(Shape shape, const Work& work) const {
    for_each_band(shape, [&](int image, Range rows) {
      for (int row = rows.first; row < rows.end; ++row) work(image, row);
    });
  }

  // Fills `rows_` and `columns_`.
  void copy_lines(const Stack& slices) {
    const std::ptrdiff_t side = rays_.side;
    rows_.make_room(slices.shape.images);
    columns_.make_room(slices.shape.images);
    for_each_band(slices.shape, [&](int slice, Range rows) {
      for (int row = rows.first; row < rows.end; ++row)
        std::ranges::copy(row_in(slices, slice, row), rows_.line(slice, row));
      const PaddedLines copied = rows_.lines({slice, slice + 1});
      for (int column = 0; column < side; ++column) {
        float* line = columns_.line(slice, column);
        for (int row = rows.first; row < rows.end; ++row)
          line[row] = copied.first[row * copied.line_pitch + column];
      }
    });
  }

  Rays rays_;
  std::vector<ViewSteps> views_;
  int threads_;
  CpuLoops loops_ = cpu_loops();
  PaddedStack rows_;
  PaddedStack columns_;
  PaddedStack bins_;
  std::vector<std::vector<float>> scratch_;  // One for each thread.
};

}  // namespace

std::unique_ptr<Algebra> make_cpu_algebra(const Rays& rays, int threads) {
  return std::make_unique<CpuAlgebra>(rays, threads);
}

}  // namespace traygrid::fbp
