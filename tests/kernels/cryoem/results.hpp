// Reads what the cryo-EM apps have written.
#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/formats/mrc.hpp"

namespace traygrid::cryoem {

inline std::vector<float> voxels_of(const Files& files, const std::string& name) {
  const auto stack = open_mrc(files, name).stack;
  return stack->read_pixels({0, stack->shape().images}, {0, stack->shape().rows});
}

// The angle between each particle's pose in the two files, in rising order.
inline std::vector<double> angular_errors(const Files& files, const std::string& one,
                                          const std::string& other,
                                          const std::vector<Rotation>& symmetry = {{}}) {
  const std::vector<Particle> ours = read_particle_file(files, one).dataset.particles;
  const std::vector<Particle> theirs = read_particle_file(files, other).dataset.particles;
  std::vector<double> errors(ours.size());
  for (std::size_t i = 0; i < ours.size(); ++i)
    errors[i] = degrees_between(ours[i].pose.rotation, theirs.at(i).pose.rotation, symmetry);
  std::ranges::sort(errors);
  return errors;
}

}  // namespace traygrid::cryoem
