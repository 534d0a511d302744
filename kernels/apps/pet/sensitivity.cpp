#include "kernels/apps/pet/sensitivity.hpp"

#include <numbers>

#include "kernels/apps/pet/batcher.hpp"
#include "kernels/apps/pet/blur.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::pet {
namespace {

constexpr int outline_sides = 64;
constexpr double least_share_of_mean = 0.1;
constexpr float least_passing_share = 1e-4F;  // A metre of water lets so much through.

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

// About what share of each voxel's decays the matter lets out. A few lines square to z tell that for a whole
// block of voxels.
Image passing_shares(const Response& response) {
  constexpr int most_blocks_across = 32;
  constexpr int directions = 4;
  const Grid& grid = response.setup().grid;
  const auto [columns, rows, slices] = grid.size;
  const auto middle_of_block = [&](int axis, int index) {
    const int side = (grid.size[axis] + most_blocks_across - 1) / most_blocks_across;
    return std::min(index / side * side + side / 2, grid.size[axis] - 1);
  };
  const auto share_at = [&](const Vector& place) {
    double sum = 0;
    for (int i = 0; i < directions; ++i) {
      const float angle = std::numbers::pi_v<float> * static_cast<float>(i) / directions;
      const Vector way = float{farthest_mm} * Vector{std::cos(angle), std::sin(angle), 0};
      sum += response.passing({place - way, place + way});
    }
    return std::max(static_cast<float>(sum / directions), least_passing_share);
  };
  Image shares(grid.voxels());
  for (int voxel = 0; voxel < std::ssize(shares); ++voxel) {
    const int x = middle_of_block(0, voxel % columns);
    const int y = middle_of_block(1, voxel / columns % rows);
    const int z = middle_of_block(2, voxel / columns / rows);
    float& known = shares[(z * rows + y) * columns + x];
    if (known == 0) known = share_at({grid.centre_mm(0, x), grid.centre_mm(1, y), grid.centre_mm(2, z)});
    shares[voxel] = known;
  }
  return shares;
}

}  // namespace

Image sum_sensitivity(Engine& engine, const Response& response, Records samples, int threads) {
  const Setup& setup = response.setup();
  const PairSample pairs{response.crystals().size(), setup.pair_stride};
  engine.clear(Volume::sums);
  Batcher batcher(engine, threads, 0,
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

void keep_field_of_view(Image& sensitivity, const Response& response) {
  const std::vector<bool> is_within = columns_within(response.setup(), response.crystals());
  const Image passing = response.setup().attenuation.is_given() ? passing_shares(response) : Image();
  const auto in_air = [&](std::size_t voxel) {
    return sensitivity[voxel] / (passing.empty() ? 1 : passing[voxel]);
  };
  double sum = 0;
  double seen = 0;
  for (std::size_t voxel = 0; voxel < sensitivity.size(); ++voxel) {
    if (!is_within[voxel % is_within.size()]) sensitivity[voxel] = 0;
    sum += in_air(voxel);
    seen += sensitivity[voxel] > 0 ? 1 : 0;
  }
  const double least = least_share_of_mean * sum / std::max(seen, 1.0);
  for (std::size_t voxel = 0; voxel < sensitivity.size(); ++voxel) {
    if (in_air(voxel) < least) sensitivity[voxel] = 0;
  }
}

}  // namespace traygrid::pet
