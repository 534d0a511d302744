#include "kernels/fbp/scan/sinograms.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/devices/parallel.hpp"
#include "kernels/fbp/scan/attenuation.hpp"

namespace traygrid::fbp {
namespace {

constexpr float unusable = std::numeric_limits<float>::quiet_NaN();
constexpr float largest_integral = 1e18F;  // Beyond it, sums could overflow.
constexpr int tile_pixels =
    1 << 17;  // What one thread reads at a time, where the file allows: it stays in the cache.

// `range`, cut at the multiples of `length`.
std::vector<Range> split_aligned(Range range, int length) {
  std::vector<Range> pieces = split({range.first - range.first % length, range.end}, length);
  pieces.front().first = range.first;
  return pieces;
}

// Cuts that never pass through a block, so that nothing is decoded twice.
struct Tiling {
  std::vector<Range> images;
  std::vector<Range> rows;
};

Tiling tile(const ImageStack& stack, Range images, Range rows) {
  const Block block = stack.block();
  const auto blocks_that_fit = [&](int image_count, int row_count) {
    return static_cast<int>(std::max<std::uint64_t>(
        1, tile_pixels / Shape{image_count, row_count, stack.shape().columns}.pixels()));
  };
  const int tile_rows = block.rows * blocks_that_fit(block.images, block.rows);
  const int tile_images =
      block.images * blocks_that_fit(block.images, std::min(tile_rows, std::max(rows.size(), block.rows)));
  return {split_aligned(images, tile_images), split_aligned(rows, tile_rows)};
}

// Most lines have none, so this looks at all values at once.
bool has_gaps(std::span<const float> line) {
  const float* values = line.data();
  const std::size_t count = line.size();
  int gaps = 0;
#pragma omp simd reduction(| : gaps)
  for (std::size_t i = 0; i < count; ++i) gaps |= static_cast<int>(std::isnan(values[i]));
  return gaps != 0;
}

std::uint64_t repair_line(std::span<float> line) {
  if (!has_gaps(line)) return 0;
  const auto is_nan = [](float value) { return std::isnan(value); };
  std::uint64_t count = 0;
  for (auto gap = std::ranges::find_if(line, is_nan); gap != line.end();) {
    const auto end = std::find_if_not(gap, line.end(), is_nan);
    const float fallback = end != line.end() ? *end : 0;
    const float left = gap != line.begin() ? gap[-1] : fallback;
    const float right = end != line.end() ? *end : left;
    const auto length = end - gap;
    for (int i = 0; i < length; ++i) {
      gap[i] = std::lerp(left, right, static_cast<float>(i + 1) / static_cast<float>(length + 1));
    }
    count += length;
    gap = std::find_if(end, line.end(), is_nan);
  }
  return count;
}

}  // namespace

SinogramReader::SinogramReader(const Scan& scan, Range rows, int threads)
    : scan_(scan), rows_(rows), threads_(threads) {
  if (!scan.flats) return;
  beam_ = mean_image(*scan.flats);
  dark_ = scan.darks ? mean_image(*scan.darks) : std::vector<float>(beam_.size());
  std::ranges::transform(beam_, dark_, beam_.begin(), std::minus());
}

std::vector<float> SinogramReader::read(Range views) const {
  std::vector<float> sinograms(
      Shape{views.size(), rows_.size(), scan_.projections->shape().columns}.pixels());
  read(views, sinograms);
  return sinograms;
}

void SinogramReader::read(Range views, std::span<float> sinograms) const {
  const ImageStack& stack = *scan_.projections;
  const std::size_t columns = stack.shape().columns;
  const Tiling tiling = tile(stack, views, rows_);
  parallel_for(threads_, static_cast<int>(tiling.images.size() * tiling.rows.size()),
               [&](int item, int /*thread*/) {
                 const Range images = tiling.images[item / tiling.rows.size()];
                 const Range rows = tiling.rows[item % tiling.rows.size()];
                 const std::vector<float> pixels = stack.read_pixels(images, rows);
                 const float* measured = pixels.data();
                 for (int view = images.first; view < images.end; ++view) {
                   for (int row = rows.first; row < rows.end; ++row, measured += columns) {
                     const std::size_t line =
                         static_cast<std::size_t>(row - rows_.first) * views.size() + (view - views.first);
                     correct({measured, columns}, row, sinograms.subspan(line * columns, columns));
                   }
                 }
               });
}

std::vector<float> SinogramReader::mean_image(const ImageStack& stack) const {
  const Shape shape = stack.shape();
  const std::size_t columns = shape.columns;
  std::vector<float> mean(rows_.size() * columns);
  const Tiling tiling = tile(stack, {0, shape.images}, rows_);
  parallel_for(threads_, static_cast<int>(tiling.rows.size()), [&](int item, int /*thread*/) {
    const Range rows = tiling.rows[item];
    std::vector<double> sums(rows.size() * columns);
    for (const Range images : tiling.images) {
      const std::vector<float> pixels = stack.read_pixels(images, rows);
      for (std::size_t start = 0; start < pixels.size(); start += sums.size()) {
        std::transform(sums.begin(), sums.end(), &pixels[start], sums.begin(), std::plus());
      }
    }
    std::ranges::transform(sums, &mean[(rows.first - rows_.first) * columns],
                           [&](double sum) { return static_cast<float>(sum / shape.images); });
  });
  return mean;
}

// The comparison is written so that NaN fails it.
void SinogramReader::correct(std::span<const float> measured, int row, std::span<float> integrals) const {
  if (beam_.empty()) {
    std::ranges::transform(measured, integrals.begin(),
                           [](float value) { return std::abs(value) < largest_integral ? value : unusable; });
    return;
  }
  const std::size_t start = (row - rows_.first) * measured.size();
  to_line_integrals(measured.data(), &dark_[start], &beam_[start], integrals);
}

std::uint64_t repair(std::span<float> sinograms, int columns) {
  std::uint64_t count = 0;
  for (std::size_t start = 0; start < sinograms.size(); start += columns) {
    count += repair_line(sinograms.subspan(start, columns));
  }
  return count;
}

}  // namespace traygrid::fbp
