// A Molden file does not say whose conventions it follows. But orbitals are normalised, and only the right
// reading makes them so.
#pragma once

#include "kernels/apps/md/fields/orbital/basis.hpp"

namespace traygrid::md::fields {

struct Reading {
  Dialect dialect;
  double norm_error = 0;  // The largest among the orbitals that were tried.
  std::optional<std::string> warning;
  bool is_wrong = false;  // The norm of a wanted orbital is off by more than a file's rounding explains.
};

// Tries some of the `wanted` orbitals, which count from 0, and some from all over the file. If it
// must be read `as_written`, only the standard is tried.
Reading detect_dialect(const Molden& file, const Basis& basis, std::span<const int> wanted,
                       bool as_written = false);

}  // namespace traygrid::md::fields
