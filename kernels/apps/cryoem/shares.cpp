#include "kernels/apps/cryoem/shares.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::cryoem {
namespace {

// Whole shares are named even for one block, so that what a worker fetches serves the later blocks too.
void add_extents(const Dataset& dataset, std::span<const Particle> run, std::vector<FileExtent>& extents) {
  while (!run.empty()) {
    const Stack& stack = dataset.stacks[run[0].stack];
    const auto is_elsewhere = [&](const Particle& each) { return each.stack != run[0].stack; };
    const std::size_t count = std::ranges::find_if(run, is_elsewhere) - run.begin();
    if (stack.image_bytes == 0) {
      extents.push_back({stack.name});
    } else {
      extents.push_back({stack.name, 0, stack.header_bytes});
      extents.push_back({stack.name, stack.header_bytes + run[0].image * stack.image_bytes,
                         (run[count - 1].image + 1 - run[0].image) * stack.image_bytes});
    }
    run = run.subspan(count);
  }
}

}  // namespace

tg::Cost cost_of_images(const Box& box, std::size_t particles, double seconds_a_pixel,
                        std::uint64_t result_bytes) {
  constexpr std::int64_t least_particles = 12;  // Each block of a share then has some.
  constexpr std::uint64_t most_image_bytes = std::uint64_t{16} << 30;
  const std::uint64_t image_bytes = box.pixels() * sizeof(float);
  return {
      .core_seconds = static_cast<double>(particles * box.pixels()) * seconds_a_pixel,
      .bytes_each = result_bytes,
      .input_bytes = particles * image_bytes,
      .least_items = least_particles,
      .most_items = static_cast<std::int64_t>(std::max(most_image_bytes, 8 * result_bytes) / image_bytes)};
}

Share share_of(const Dataset& dataset, const Sharing& sharing, const tg::Lot& lot) {
  Share share{{dataset.box, dataset.stacks, {}, dataset.preparation, dataset.aberrations}, {}};
  for (const tg::Span span : lot.spans) {
    add_extents(dataset, std::span(dataset.particles).subspan(span.first, span.size()), share.extents);
    for (std::int64_t i = span.first; i < span.end; ++i) {
      if (i % sharing.blocks == sharing.block) share.dataset.particles.push_back(dataset.particles[i]);
    }
  }
  for (const std::string& input : sharing.inputs) share.extents.push_back({input});
  return share;
}

void adopt_poses(const tg::Plan& plan, const std::vector<tg::Shared<Posed>>& shares, Dataset& dataset) {
  Dataset posed{dataset.box};
  for (const tg::Shared<Posed>& share : shares)
    std::ranges::copy(plan.load(share).particles, std::back_inserter(posed.particles));
  dataset = with_poses_of(posed, std::move(dataset));
}

void publish_particles(tg::Plan& plan, const std::string& name, const Dataset& dataset,
                       const PoseColumns& columns) {
  const std::string file = plan.new_file_name();
  write_posed_star(plan.inputs(), plan.option("particles"), dataset, columns, plan.outputs(), file);
  plan.add_output(name, file);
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
