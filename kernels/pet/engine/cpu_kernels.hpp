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

// A plane is stored as [v][u], with a border of one cell before the voxels and two after them.
struct PlaneShape {
  int size_u = 0;
  int size_v = 0;

  int pitch() const { return size_u + 3; }
  std::size_t cells() const { return static_cast<std::size_t>(pitch()) * (size_v + 3); }
};

// Adds what each ray meets in the plane `index` to its weight.
void sample_plane(const float* plane, PlaneShape shape, int index, std::span<RayPack> packs);

// Adds the rays to the plane `index`. Each cell of `corners` has four sums, so that a ray makes one addition:
// they are meant for the cell itself, the next along u, the next along v, and the next along both.
void spread_in_plane(std::span<const RayPack> packs, PlaneShape shape, int index, float* corners);

void add_scaled(const float* values, float factor, std::span<float> sums);

}  // namespace traygrid::pet::cpu
