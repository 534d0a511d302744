#pragma once

#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md::fields {

// The charges that lie within the cutoff of a patch.
struct NearCharges {
  Neighbours search;           // Its x, y and z are the column, the row and the plane.
  std::vector<float> weights;  // A neighbour's `atom` is its place here.
  float cutoff = 0;
};

}  // namespace traygrid::md::fields
