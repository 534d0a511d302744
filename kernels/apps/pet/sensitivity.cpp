#include "kernels/apps/pet/sensitivity.hpp"

#include <numbers>

#include "kernels/apps/pet/batcher.hpp"
#include "kernels/apps/pet/blur.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::pet {
namespace {

constexpr int outline_sides = 64;
constexpr double least_share_of_mean = 0.1;

std::vector<Ray> trace_samples(const Response& response, const PairSample& pairs, Records samples) {
  std::vector<Ray> rays;
  rays.reserve(samples.size());
  for (std::uint64_t sample = samples.first; sample < samples.end; ++sample) {
    const auto pair = pairs.at(sample);
    if (const auto ray = pair ? response.trace_pair(*pair) : std::nullopt)
      rays.emplace_back(*ray).weight *= static_cast<float>(pairs.stride);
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

Image sum_sensitivity(Engine& engine, const Response& response, Records samples, int threads) {
  const Setup& setup = response.setup();
  const PairSample pairs{response.crystals().size(), setup.pair_stride};
  engine.clear(Volume::sums);
  Batcher batcher(engine, threads,
                  [&](const std::unique_ptr<Batch>& batch) { engine.back_project(*batch, Volume::sums); });
  for (const Records round : samples.split(batch_rays)) {
    const std::vector<Records> parts = round.split(Batcher::run_rays);
    std::vector<std::vector<Ray>> runs(parts.size());
    parallel_for(threads, static_cast<int>(runs.size()),
                 [&](int run, int /*thread*/) { runs[run] = trace_samples(response, pairs, parts[run]); });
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
