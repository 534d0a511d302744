// The gas molecule that is tried at each point, and the ways in which it is laid there.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"
#include "kernels/formats/molecules/wells.hpp"

namespace traygrid::md::ligands {

struct Probe {
  std::string name;
  std::vector<Well> sites;  // One or two.
  double bond = 0;          // In Å.
};

// Takes a gas's name or formula, or its numbers. Throws bad_input for anything else.
Probe read_probe(std::string_view text);
std::string known_gases();

// These lead from a point of the grid to each of the probe's atoms. On a GPU they are two float4.
using Pose = std::array<std::array<float, 4>, 2>;

// The probe's middle lies at each of `subsamples`³ places that fill a cube of `spacing` evenly. There it
// points in each of `orientations` directions, unless that repeats a pose. Those of one place stand together.
std::vector<Pose> poses_of(const Probe& probe, double spacing, int subsamples, int orientations);

}  // namespace traygrid::md::ligands
