#include "kernels/apps/cryoem/particles/dataset.hpp"

#include <algorithm>

namespace traygrid::cryoem {

Box Dataset::stored_box(const Particle& particle) const {
  const int size = stacks[particle.stack].box;
  return {size > 0 ? size : box.size, box.pixel_angstroms * particle.pixel_ratio};
}

bool has_both_halves(const Dataset& dataset) {
  const auto in_first = std::ranges::count(dataset.particles, 0, &Particle::half);
  return in_first > 0 && in_first < std::ssize(dataset.particles);
}

Dataset binned(Dataset dataset, int size) {
  if (size == dataset.box.size) return dataset;
  const float ratio = static_cast<float>(size) / static_cast<float>(dataset.box.size);
  for (Stack& stack : dataset.stacks) stack.box = stack.box > 0 ? stack.box : dataset.box.size;
  for (Particle& particle : dataset.particles) {
    particle.pixel_ratio *= ratio;
    particle.pose.origin_x *= ratio;
    particle.pose.origin_y *= ratio;
  }
  dataset.box = dataset.box.resized(size);
  return dataset;
}

Dataset with_poses_of(const Dataset& posed, Dataset dataset) {
  const std::vector<const Particle*> found = by_row(posed.particles);
  std::erase_if(dataset.particles, [&](const Particle& each) {
    return each.row >= std::ssize(found) || found[each.row] == nullptr;
  });
  const float ratio = static_cast<float>(dataset.box.size) / static_cast<float>(posed.box.size);
  for (Particle& particle : dataset.particles) {
    particle.pose = found[particle.row]->pose;
    particle.pose.origin_x *= ratio;
    particle.pose.origin_y *= ratio;
  }
  return dataset;
}

std::vector<const Particle*> by_row(std::span<const Particle> particles) {
  std::vector<const Particle*> rows(
      particles.empty() ? 0 : std::ranges::max(particles, {}, &Particle::row).row + 1);
  for (const Particle& particle : particles) rows[particle.row] = &particle;
  return rows;
}

std::vector<Particle> sample_of(std::span<const Particle> particles, std::size_t count) {
  std::vector<Particle> sample(std::min(count, particles.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = particles[i * particles.size() / sample.size()];
  return sample;
}

}  // namespace traygrid::cryoem
