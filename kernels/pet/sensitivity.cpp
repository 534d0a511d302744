#include "kernels/pet/sensitivity.hpp"

#include <numbers>

#include "kernels/devices/parallel.hpp"
#include "kernels/pet/batcher.hpp"
#include "kernels/pet/blur.hpp"

namespace traygrid::pet {
namespace {

constexpr int outline_sides = 64;
constexpr double least_share_of_mean = 0.1;

// SplitMix64's mixing of bits.
std::uint64_t scramble(std::uint64_t number) {
  number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9;
  number = (number ^ number >> 27) * 0x94D049BB133111EB;
  return number ^ number >> 31;
}

std::optional<Ray> ray_of_sample(const Setup& setup, std::span<const Crystal> crystals,
                                 std::uint64_t sample) {
  const std::uint64_t count = crystals.size();
  const std::uint64_t pair = sample * setup.pair_stride + scramble(sample) % setup.pair_stride;
  const std::uint64_t first = pair / (count / 2);
  const std::uint64_t apart = 1 + pair % (count / 2);
  const bool is_repeat = 2 * apart == count && first >= apart;  // Of an even number, opposites meet twice.
  if (first >= count || is_repeat) return std::nullopt;

  const Crystal& one = crystals[first];
  const Crystal& other = crystals[first + apart - (first + apart < count ? 0 : count)];
  const Line line{one.position, other.position};
  std::optional<Ray> ray = setup.accepts(line) ? trace(line, setup.grid) : std::nullopt;
  if (!ray) return std::nullopt;
  const Vector path = line.to - line.from;
  const double square = dot(path, path);
  const double lines = std::abs(dot(one.face, path) * dot(other.face, path)) / (square * square);
  const auto [width, height, depth] = setup.grid.voxel_mm;
  ray->weight = static_cast<float>(lines * static_cast<double>(setup.pair_stride) /
                                   (2 * std::numbers::pi * width * height * depth));
  return ray;
}

std::vector<Ray> trace_samples(const Setup& setup, std::span<const Crystal> crystals, Records samples) {
  std::vector<Ray> rays;
  rays.reserve(samples.size());
  for (std::uint64_t sample = samples.first; sample < samples.end; ++sample) {
    if (const auto ray = ray_of_sample(setup, crystals, sample)) rays.push_back(*ray);
  }
  return rays;
}

// The columns of voxels that lie a crystal's width inside the scanner's outline, seen along z.
std::vector<bool> columns_within(const Setup& setup, std::span<const Crystal> crystals) {
  const Grid& grid = setup.grid;
  std::vector<bool> is_within(grid.voxels() / grid.size[2], true);
  for (int side = 0; side < outline_sides; ++side) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(side) / outline_sides;
    const Vector outward{std::cos(angle), std::sin(angle), 0};
    float reach = -farthest_mm;
    for (const Crystal& crystal : crystals) reach = std::max(reach, dot(crystal.position, outward));
    for (int column = 0; column < std::ssize(is_within); ++column) {
      const Vector centre{grid.centre_mm(0, column % grid.size[0]), grid.centre_mm(1, column / grid.size[0]),
                          0};
      if (dot(centre, outward) > reach - setup.pitch_mm) is_within[column] = false;
    }
  }
  return is_within;
}

}  // namespace

Image sum_sensitivity(Engine& engine, const Setup& setup, std::span<const Crystal> crystals, Records samples,
                      int threads) {
  engine.clear(Volume::sums);
  Batcher batcher(engine, threads,
                  [&](const std::unique_ptr<Batch>& batch) { engine.back_project(*batch, Volume::sums); });
  for (const Records round : samples.split(batch_rays)) {
    const std::vector<Records> parts = round.split(Batcher::run_rays);
    std::vector<std::vector<Ray>> runs(parts.size());
    parallel_for(threads, static_cast<int>(runs.size()),
                 [&](int run, int /*thread*/) { runs[run] = trace_samples(setup, crystals, parts[run]); });
    for (std::vector<Ray>& run : runs) batcher.add(std::move(run));
  }
  batcher.flush();
  Blur(setup.grid, setup.blur_mm).apply(engine, Volume::sums, Volume::blurred);
  return engine.read(Volume::blurred);
}

void keep_field_of_view(Image& sensitivity, const Setup& setup, std::span<const Crystal> crystals) {
  const std::vector<bool> is_within = columns_within(setup, crystals);
  double sum = 0;
  double seen = 0;
  for (std::size_t voxel = 0; voxel < sensitivity.size(); ++voxel) {
    if (!is_within[voxel % is_within.size()]) sensitivity[voxel] = 0;
    sum += sensitivity[voxel];
    seen += sensitivity[voxel] > 0 ? 1 : 0;
  }
  const double least = least_share_of_mean * sum / std::max(seen, 1.0);
  std::ranges::replace_if(
      sensitivity, [&](float value) { return value < least; }, 0);
}

}  // namespace traygrid::pet
