#include "kernels/cryoem/shares.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/binary_files.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::uint64_t least_particles = 24;
constexpr std::uint64_t most_image_bytes = std::uint64_t{8} << 30;  // Under twice this goes into a share.
constexpr std::uint64_t trifling_bytes = 64 << 20;
constexpr std::uint64_t shares_per_device = 2;  // So that the faster take more.

// A power of two, so that a worker more or less seldom changes it.
std::uint64_t count_shares(const Dataset& dataset, const Sharing& sharing, const Pool& pool) {
  const std::uint64_t particles = dataset.particles.size();
  const std::uint64_t image_bytes = particles * dataset.box.pixels() * sizeof(float);
  // A lone GPU is better left alone: the cores beside it would save less time than their results cost.
  const std::uint64_t devices = std::max(pool.workers, pool.gpus);
  const std::uint64_t wanted =
      devices == 1 ? 1 : std::bit_ceil(std::max<std::uint64_t>(devices, 2) * shares_per_device);
  const std::uint64_t worthwhile = std::bit_floor(std::max(image_bytes / sharing.blocks, trifling_bytes) /
                                                  std::max<std::uint64_t>(sharing.result_bytes, 1));
  const std::uint64_t needed =
      std::bit_ceil(image_bytes / std::max(most_image_bytes, 4 * sharing.result_bytes));
  return std::max(needed, std::min({wanted, worthwhile, std::bit_floor(particles / least_particles)}));
}

// Whole shares are named even for one block, so that what a worker fetches serves the later blocks too.
std::vector<Plan::Extent> extents_of(const Dataset& dataset, std::span<const Particle> share) {
  std::vector<Plan::Extent> extents;
  while (!share.empty()) {
    const Stack& stack = dataset.stacks[share[0].stack];
    const std::size_t count =
        std::ranges::upper_bound(share, share[0].stack, {}, &Particle::stack) - share.begin();
    if (stack.image_bytes == 0) {
      extents.push_back({stack.name});
    } else {
      extents.push_back({stack.name, 0, stack.header_bytes});
      extents.push_back({stack.name, stack.header_bytes + share[0].image * stack.image_bytes,
                         (share[count - 1].image + 1 - share[0].image) * stack.image_bytes});
    }
    share = share.subspan(count);
  }
  return extents;
}

Plan::Pack pack_of(int shares, const Sharing& sharing, std::vector<Plan::Extent> reads) {
  for (const std::string& input : sharing.inputs) reads.push_back({input});
  return {{{"shares", static_cast<double>(shares)}}, sharing.files, std::move(reads)};
}

}  // namespace

std::vector<Plan::Pack> share_out(const Dataset& dataset, const Sharing& sharing,
                                  const PlanContext& context) {
  const std::size_t total = dataset.particles.size();
  const int shares = static_cast<int>(count_shares(dataset, sharing, context.pool));
  std::vector<Plan::Pack> packs;
  for (int share = 0; share < shares; ++share) {
    const std::size_t first = total * share / shares;
    const std::size_t end = total * (share + 1) / shares;
    std::vector<Particle> chosen;
    for (std::size_t i = first; i < end; ++i) {
      if (static_cast<int>(i % sharing.blocks) == sharing.block) chosen.push_back(dataset.particles[i]);
    }
    Plan::Pack& pack = packs.emplace_back(pack_of(
        shares, sharing, extents_of(dataset, std::span(dataset.particles).subspan(first, end - first))));
    pack.instructions["share"] = static_cast<double>(share);
    pack.shard = share;
    dataset.save(context.outputs, pack.files.emplace_back(of_share("share", share)), chosen);
  }
  return packs;
}

Plan::Pack merging_pack(int shares, const std::vector<std::string>& results, const Sharing& sharing) {
  Plan::Pack pack = pack_of(shares, sharing, {});
  for (const std::string& result : results)
    std::ranges::move(of_shares(result, shares), std::back_inserter(pack.files));
  return pack;
}

Assignment::Assignment(const Params& instructions)
    : shares(static_cast<int>(*find_param<double>(instructions, "shares"))) {
  if (const auto number = find_param<double>(instructions, "share")) share = static_cast<int>(*number);
}

Dataset Assignment::load_share(const Files& made) const {
  return Dataset::load(made, share ? of_share("share", *share) : "box");
}

std::string of_share(std::string_view name, int share) { return fmt::format("{}-{}", name, share); }

std::vector<std::string> of_shares(std::string_view name, int shares) {
  std::vector<std::string> names(shares);
  for (int share = 0; share < shares; ++share) names[share] = of_share(name, share);
  return names;
}

void save_posed(std::span<const Particle> particles, int share, Outputs& outputs) {
  write_values(outputs, of_share("posed", share), particles);
}

void gather_posed(Dataset& dataset, int shares, const Files& made) {
  std::vector<Pose> by_row(dataset.particles.size());
  for (int share = 0; share < shares; ++share) {
    for (const Particle& particle : read_values<Particle>(made, of_share("posed", share)))
      by_row.at(particle.row) = particle.pose;
  }
  for (Particle& particle : dataset.particles) particle.pose = by_row[particle.row];
}

bool is_posed_file(const std::string& name) { return name.starts_with("posed-"); }

bool posed_files_agree(const Source& one, const Source& other) {
  constexpr double most_degrees = 1;
  constexpr float most_pixels = 0.5;
  constexpr std::size_t one_in = 10;
  const std::vector<Particle> ours = read_values<Particle>(one);
  const std::vector<Particle> theirs = read_values<Particle>(other);
  if (ours.size() != theirs.size()) return false;
  std::size_t unlike = 0;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const Pose& a = ours[i].pose;
    const Pose& b = theirs[i].pose;
    const bool alike = ours[i].row == theirs[i].row &&
                       degrees_between(a.rotation, b.rotation, {{}}) < most_degrees &&
                       std::hypot(a.origin_x - b.origin_x, a.origin_y - b.origin_y) < most_pixels;
    if (!alike) ++unlike;
  }
  return unlike * one_in <= ours.size();
}

}  // namespace traygrid::cryoem
