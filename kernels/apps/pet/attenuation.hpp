// The matter that stops photons on their way out, from an image with a grid of its own.
#pragma once

#include <span>
#include <string>

#include "kernels/apps/pet/scan/crystals.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::pet {

// Where the voxels of an attenuation map lie in the scanner.
struct AttenuationGrid {
  bool is_given() const { return size[0] > 0; }

  std::array<int, 3> size{};
  Vector middle_mm{};
  std::array<Vector, 3> voxels_per_mm{};  // A step in the scanner, times each, is that along the map's axes.
};

struct AttenuationMap {
  AttenuationGrid grid;
  Image per_mm;
};

// `unit` is "mm", "cm", "hu" or "auto". Throws bad_input unless it holds coefficients of matter within the
// scanner.
AttenuationMap read_attenuation(const Files& files, const std::string& name, const std::string& unit,
                                std::span<const Crystal> crystals, float pitch_mm,
                                std::vector<std::string>& warnings);

// The chance that both photons of a decay on the line get out.
double transmission(const AttenuationGrid& grid, std::span<const float> per_mm, const Line& line);

}  // namespace traygrid::pet
