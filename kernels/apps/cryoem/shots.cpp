#include "kernels/apps/cryoem/shots.hpp"

#include <numbers>

namespace traygrid::cryoem {

Points disc_points(int radius, const Shells& weights) { return disc_points(radius, Noise{weights}); }

Points disc_points(int radius, const Noise& noise) {
  Points points;
  points.add(0, 0, noise.weights[0] / 2, noise.ice_at(0));  // It is its own mirror image.
  for (int y = 1 - radius; y < radius; ++y) {
    for (int x = y > 0 ? 0 : 1; x * x + y * y < radius * radius; ++x) {
      const int shell = shell_of(x * x + y * y);
      points.add(x, y, noise.weights[shell], noise.ice_at(shell));
    }
  }
  points.pad();
  return points;
}

Shot shot_of(const Ctf& ctf, const Pose& pose, int image, const Lattice& model) {
  const float per_pixel = 2 * std::numbers::pi_v<float> / static_cast<float>(model.box);
  return {.ctf = ctf.terms,
          .gain = ctf.scale,
          .damping = ctf.damping,
          .phase = {per_pixel * pose.origin_x, per_pixel * pose.origin_y},
          .image = image,
          .layer = model.middle_layer(pose.reference)};
}

Plane plane_of(const Rotation& rotation, const Lattice& model) {
  Plane plane;
  for (int axis = 0; axis < (model.solid ? 3 : 2); ++axis) {
    plane.across[axis] = model.scale() * rotation.rows[0][axis];
    plane.down[axis] = model.scale() * rotation.rows[1][axis];
  }
  return plane;
}

Shots shots_of(std::span<const Particle> chunk, const Lattice& model, const std::vector<Rotation>& symmetry) {
  Shots shots;
  for (const Particle& particle : chunk) {
    shots.shots.push_back(shot_of(particle.ctf, particle.pose, shots.count(), model));
    for (const Rotation& element : symmetry)
      shots.planes.push_back(plane_of(particle.pose.rotation * element, model));
  }
  return shots;
}

}  // namespace traygrid::cryoem
