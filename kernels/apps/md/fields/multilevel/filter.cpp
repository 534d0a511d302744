#include "kernels/apps/md/fields/multilevel/filter.hpp"

#include "kernels/apps/md/fields/multilevel/cpu_loops.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::md::fields {
namespace {

constexpr std::size_t tile_lines = 240;  // A power of two would crowd a tile into few sets of the cache.
constexpr std::size_t least_shared_points = 50'000;  // With fewer, threads mostly wait for each other.

// Gives the taps of each of the result's points along an axis, as far as the source has them. They count from
// the source's first point.
std::vector<Taps> taps_along(int axis, const Filter& filter, const Patch& source, const Patch& result) {
  std::vector<Taps> all(result.size[axis]);
  for (int i = 0; i < result.size[axis]; ++i) {
    const Taps taps = filter(result.first[axis] + i);
    const int start = taps.first - source.first[axis];
    const int first = std::max(start, 0);
    const int end = std::min(start + static_cast<int>(taps.weights.size()), source.size[axis]);
    if (first < end)
      all[i] = {first, {taps.weights.begin() + (first - start), taps.weights.begin() + (end - start)}};
  }
  return all;
}

// Leaves out those planes of the source that no tap of the result reaches.
Patch planes_used(Patch source, const Filter& filter, const Patch& result) {
  const Taps last = filter(result.first[0] + result.size[0] - 1);
  const int end =
      std::min(source.first[0] + source.size[0], last.first + static_cast<int>(last.weights.size()));
  source.first[0] = std::max(source.first[0], filter(result.first[0]).first);
  source.size[0] = std::max(end - source.first[0], 0);
  return source;
}

// Filters source[line][point] into result[point][line]. A tile of lines is transposed first, so that vectors
// run across the lines.
void filter_lines(std::span<const float> source, std::size_t length, const std::vector<Taps>& taps,
                  std::span<float> result, bool adds, int threads) {
  const std::size_t lines = source.size() / length;
  const auto tiles = static_cast<int>((lines + tile_lines - 1) / tile_lines);
  std::vector<RawVector<float>> buffers(threads);
  parallel_for(threads, tiles, [&](std::size_t item, int thread) {
    const std::size_t first = item * tile_lines;
    const std::size_t count = std::min(tile_lines, lines - first);
    buffers[thread].resize(length * tile_lines);
    float* const tile = buffers[thread].data();
    for (std::size_t line = 0; line < count; ++line) {
      const float* values = &source[(first + line) * length];
      for (std::size_t point = 0; point < length; ++point) tile[point * tile_lines + line] = values[point];
    }
    for (std::size_t point = 0; point < taps.size(); ++point) {
      const std::span<float> sums = result.subspan(point * lines + first, count);
      if (!adds) std::ranges::fill(sums, 0.0F);
      add_weighted_rows(taps[point].weights, tile + taps[point].first * tile_lines, tile_lines, sums);
    }
  });
}

}  // namespace

// Each pass makes the last axis the first, so three bring them back into their order.
void add_filtered(const Block& source, const Filter& filter, const Patch& patch, std::span<float> values,
                  int threads) {
  const Patch used = planes_used(source.patch, filter, patch);
  if (points_of(used) == 0) return;
  const std::size_t plane_points = source.values.size() / source.patch.size[0];
  std::span<const float> lines =
      std::span(source.values)
          .subspan((used.first[0] - source.patch.first[0]) * plane_points, points_of(used));
  if (lines.size() + values.size() < least_shared_points) threads = 1;
  RawVector<float> passed;
  for (int axis = 2; axis >= 0; --axis) {
    const std::size_t length = used.size[axis];
    const bool is_last = axis == 0;
    RawVector<float> result(is_last ? 0 : lines.size() / length * patch.size[axis]);
    filter_lines(lines, length, taps_along(axis, filter, used, patch),
                 is_last ? values : std::span<float>(result), is_last, threads);
    passed = std::move(result);
    lines = passed;
  }
}

}  // namespace traygrid::md::fields
