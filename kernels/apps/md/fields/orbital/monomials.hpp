// Numbers the monomials x^a y^b z^c of each degree a + b + c.
#pragma once

#include "kernels/apps/md/fields/orbital/molden.hpp"

namespace traygrid::md::fields {

using Powers = std::array<int, 3>;

constexpr int monomials_of(int degree) { return (degree + 1) * (degree + 2) / 2; }
constexpr int index_of(const Powers& powers) { return monomials_of(powers[1] + powers[2] - 1) + powers[2]; }

// [degree][index]
inline constexpr auto all_powers = [] {
  std::array<std::array<Powers, monomials_of(highest_degree)>, highest_degree + 1> table{};
  for (int l = 0; l <= highest_degree; ++l) {
    for (int b = 0; b <= l; ++b) {
      for (int c = 0; b + c <= l; ++c) table[l][index_of({l - b - c, b, c})] = {l - b - c, b, c};
    }
  }
  return table;
}();

}  // namespace traygrid::md::fields
