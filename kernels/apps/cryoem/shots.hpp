// Turns particles and poses into what an Engine takes.
#pragma once

#include <cmath>
#include <complex>
#include <span>

#include "kernels/apps/cryoem/engine/layout.hpp"
#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

// A number for each shell of a spectrum, by its radius in cycles across the box.
using Shells = std::vector<float>;

// The variance of the noise at a frequency is (1 + ice × CTF²) / weight.
struct Noise {
  Shells weights;
  Shells ice{};  // It is 0 in the shells that this lacks.

  float ice_at(int shell) const { return shell < std::ssize(ice) ? ice[shell] : 0; }
};

inline int shell_of(int squared_radius) {
  return static_cast<int>(std::sqrt(static_cast<float>(4 * squared_radius)) + 1) / 2;
}

// How many points of a whole spectrum a point of its kept half stands for.
inline float mirror_count(int x) { return x > 0 ? 2 : 1; }

inline std::span<float> floats_of(std::span<std::complex<float>> values) {
  return {reinterpret_cast<float*>(values.data()), values.size() * spectrum_floats};
}

// Each frequency below `radius` once, its mirror image being implied, with the weight of its nearest shell.
Points disc_points(int radius, const Shells& weights);
Points disc_points(int radius, const Noise& noise);

// Where the model has several images or volumes, the pose's reference chooses one.
Shot shot_of(const Ctf& ctf, const Pose& pose, int image, const Lattice& model);
Plane plane_of(const Rotation& rotation, const Lattice& model);

// For a chunk's particles, each with a plane for each element of `symmetry`.
Shots shots_of(std::span<const Particle> chunk, const Lattice& model, const std::vector<Rotation>& symmetry);

}  // namespace traygrid::cryoem
