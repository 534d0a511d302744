#include "kernels/pet/sensitivity.hpp"

#include <numbers>

#include "kernels/devices/parallel.hpp"
#include "kernels/pet/blur.hpp"

namespace traygrid::pet {
namespace {

constexpr std::uint64_t run_samples = 1 << 14;  // What a thread takes at a time.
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

void trace_samples(const Setup& setup, std::span<const Crystal> crystals, Records samples, int threads,
                   std::vector<Ray>& rays) {
  std::vector<std::vector<Ray>> runs((samples.size() + run_samples - 1) / run_samples);
  parallel_for(threads, static_cast<int>(runs.size()), [&](int run, int /*thread*/) {
    const Records part = samples.part(run, runs.size());
    runs[run].reserve(part.size());
    for (std::uint64_t sample = part.first; sample < part.end; ++sample) {
      if (const auto ray = ray_of_sample(setup, crystals, sample)) runs[run].push_back(*ray);
    }
  });
  std::vector<std::size_t> starts{0};
  for (const std::vector<Ray>& run : runs) starts.push_back(starts.back() + run.size());
  rays.resize(starts.back());
  parallel_for(threads, static_cast<int>(runs.size()), [&](int run, int /*thread*/) {
    std::ranges::copy(runs[run], std::span(rays).subspan(starts[run]).begin());
  });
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
  std::vector<Ray> rays;
  for (std::uint64_t first = samples.first; first < samples.end; first += batch_rays) {
    const Records part{first, std::min(first + batch_rays, samples.end)};
    trace_samples(setup, crystals, part, threads, rays);
    if (!rays.empty()) engine.back_project(*engine.hold(rays), Volume::sums);
  }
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
