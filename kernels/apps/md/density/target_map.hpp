// The map with which the frames are compared.
#pragma once

#include "common/base/params.hpp"
#include "kernels/formats/molecules/cell.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::md::density {

// Its arrays run along x, y and z.
struct TargetMap {
  std::uint64_t points() const { return static_cast<std::uint64_t>(size[0]) * size[1] * size[2]; }
  // This box holds all voxels.
  Bounds bounds() const;
  // Gives [z][y][x], with a mean of 0 and a standard deviation of 1. A vector's worth of zeros follows.
  std::vector<float> read_standardised(const Files& inputs) const;
  // For each of the `shifts`, adds up how far the map is above its mean at the shifted `places`.
  std::vector<double> excess_at(const Files& inputs, std::span<const Vector> places,
                                std::span<const Vector> shifts) const;

  std::string name;
  std::array<int, 3> size{};
  Vector origin{};  // The middle of the first voxel.
  Vector voxel{};
  double mean = 0;
  double deviation = 0;
  std::uint64_t unpacking_bytes = 0;  // Of memory, which a pack needs for gzip.
};

// Reads all of the map that --correlate names, in pieces. Throws bad_input if nothing can be
// correlated with it.
TargetMap survey_map(const Params& params, const Files& inputs, std::vector<std::string>& warnings);

}  // namespace traygrid::md::density
