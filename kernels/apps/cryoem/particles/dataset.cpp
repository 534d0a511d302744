#include "kernels/apps/cryoem/particles/dataset.hpp"

#include <algorithm>

namespace traygrid::cryoem {

Box Dataset::stored_box(const Particle& particle) const {
  const int size = stacks[particle.stack].box;
  return {size > 0 ? size : box.size, box.pixel_angstroms * particle.pixel_ratio};
}

std::vector<Particle> sample_of(std::span<const Particle> particles, std::size_t count) {
  std::vector<Particle> sample(std::min(count, particles.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = particles[i * particles.size() / sample.size()];
  return sample;
}

}  // namespace traygrid::cryoem
