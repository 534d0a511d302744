// What a device does for `rmsf`: sums over the atoms of each frame, and over the frames of each atom.
//
// Atoms are stored in rows of `stride` floats, which end in zeros. A frame is three rows, x, y and z, about
// its centroid. The reference is such a frame and a fourth row, of weights.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "kernels/apps/md/rmsf/gpu_constants.h"
#include "kernels/devices/device.hpp"
#include "kernels/formats/molecules/rotation.hpp"

namespace traygrid::md {

// A frame is turned, and then shifted.
struct Placement {
  Rotation rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::array<float, 3> shift{};
};

// Over up to moment_atoms atoms, which single precision can add. With p a position and q the reference's:
struct Moments {
  std::array<float, 9> covariance;  // Σ p_i q_j, at 3 i + j.
  std::array<float, 3> weighted;    // Σ w p
  float weighted_square;            // Σ w |p|²
};

inline std::size_t stride_for(std::size_t atoms) { return (atoms + row_step - 1) / row_step * row_step; }
inline int chunks_in(std::size_t stride) {
  return static_cast<int>((stride + moment_atoms - 1) / moment_atoms);
}

class FrameSums {
 public:
  virtual ~FrameSums() = default;
  virtual std::size_t most_frame_bytes() const = 0;  // For one call of `moments`.
  // For each frame, those of each chunk of atoms. The frames must last until `spread` has been called.
  virtual std::vector<Moments> moments(std::span<const float> frames) = 0;
  // Places those frames. Gives four rows: each atom's mean position, and its squared distances from that,
  // summed.
  virtual std::vector<float> spread(const std::vector<Placement>& placements) = 0;
};

std::unique_ptr<FrameSums> make_cpu_sums(int threads, std::vector<float> reference);
std::unique_ptr<FrameSums> make_gpu_sums(Gpu& gpu, const std::vector<float>& reference);

}  // namespace traygrid::md
