// The processor's inner loops. They take one plane at a time, which stays in the cache while a whole bundle
// of rays goes through it, a ray to a lane.
#pragma once

#include <cstddef>
#include <span>

namespace traygrid::pet::cpu {

// The fields of a Ray, for as many rays of one axis as the widest vector has lanes. Unused lanes meet no
// plane.
struct alignas(64) RayPack {
  static constexpr int lanes = 16;

  float u[lanes];
  float du[lanes];
  float v[lanes];
  float dv[lanes];
  float first[lanes];
  float end[lanes];
  float step_mm[lanes];
  float weight[lanes];
};

// Rays of one axis that go through the planes together.
struct RayPacks {
  std::span<const RayPack> packs;
  // Rays with times of flight have one of these for each lane: how many standard deviations their first plane
  // lies past their peak.
  std::span<const float> first_sigmas;
  float sigmas_per_mm = 0;
};

// A plane is stored as [v][u], with a border of one cell before the voxels and two after them.
struct PlaneShape {
  int size_u = 0;
  int size_v = 0;

  int pitch() const { return size_u + 3; }
  std::size_t cells() const { return static_cast<std::size_t>(pitch()) * (size_v + 3); }
};

// The corners of a cell are the cell itself, the next along v, the next along u, and the next along both.
// They are laid side by side, since one short vector for each ray is quicker than gathering and scattering.
inline constexpr int quad = 4;

// Adds what the rays meet in the plane `index` to their `integrals`, of which each has one for each corner. A
// cell of `pairs` holds its own voxel, and the next along v. Another plane must follow, which is fetched into
// the cache meanwhile.
void sample_plane(const float* pairs, PlaneShape shape, int index, const RayPacks& rays, float* integrals);

// Adds the rays to the plane `index`. A cell of `corners` has a sum for each corner.
void spread_in_plane(const RayPacks& rays, PlaneShape shape, int index, float* corners);

void add_scaled(const float* values, float factor, std::span<float> sums);

}  // namespace traygrid::pet::cpu
