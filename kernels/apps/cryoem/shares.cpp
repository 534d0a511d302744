#include "kernels/apps/cryoem/shares.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::cryoem {
namespace {

tg::Cost cost_of(const Dataset& dataset, const Sharing& sharing) {
  constexpr std::int64_t least_particles = 24;
  constexpr std::uint64_t most_image_bytes = std::uint64_t{16} << 30;
  const auto pixels = static_cast<double>(dataset.particles.size() * dataset.box.pixels());
  return {.core_seconds = pixels * sharing.seconds_a_pixel / sharing.blocks,
          .bytes_each = sharing.result_bytes,
          .least_items = least_particles,
          .most_items = static_cast<std::int64_t>(std::max(most_image_bytes, 8 * sharing.result_bytes) /
                                                  (dataset.box.pixels() * sizeof(float)))};
}

// Whole shares are named even for one block, so that what a worker fetches serves the later blocks too.
std::vector<FileExtent> extents_of(const Dataset& dataset, std::span<const Particle> share) {
  std::vector<FileExtent> extents;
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

}  // namespace

std::vector<Share> share_out(const tg::Plan& plan, const Dataset& dataset, const Sharing& sharing) {
  std::vector<Share> shares;
  for (const tg::Span span : plan.cut(std::ssize(dataset.particles), cost_of(dataset, sharing))) {
    Share share{{dataset.box, dataset.stacks, {}, dataset.preparation, dataset.aberrations},
                extents_of(dataset, std::span(dataset.particles).subspan(span.first, span.size()))};
    for (std::int64_t i = span.first; i < span.end; ++i) {
      if (i % sharing.blocks == sharing.block) share.dataset.particles.push_back(dataset.particles[i]);
    }
    for (const std::string& input : sharing.inputs) share.extents.push_back({input});
    if (!share.dataset.particles.empty()) shares.push_back(std::move(share));
  }
  return shares;
}

void adopt_poses(const tg::Plan& plan, const std::vector<tg::Shared<Posed>>& shares, Dataset& dataset) {
  std::vector<Pose> by_row(dataset.particles.size());
  for (const tg::Shared<Posed>& share : shares) {
    for (const Particle& particle : plan.load(share).particles) by_row.at(particle.row) = particle.pose;
  }
  for (Particle& particle : dataset.particles) particle.pose = by_row[particle.row];
}

bool Posed::agree(const Posed& one, const Posed& other) {
  constexpr double most_degrees = 1;
  constexpr float most_pixels = 0.5;
  constexpr std::size_t one_in = 10;
  const std::vector<Particle>& ours = one.particles;
  const std::vector<Particle>& theirs = other.particles;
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
