// What a classification's packs compute. All images are matched against the same references, which are maps
// or 2D classes. Each class is summed in two halves, to tell its signal from its noise.
#pragma once

#include "kernels/apps/cryoem/classify/regrouping.hpp"
#include "kernels/apps/cryoem/likelihood/expectation.hpp"
#include "kernels/apps/cryoem/likelihood/parcels.hpp"
#include "kernels/apps/cryoem/shares.hpp"

namespace traygrid::cryoem {

// What both stages of an iteration know.
struct Sorting {
  Box box;
  SearchOptions options;
  bool solid = true;
  int map_radius = 0;
  Regrouping regrouping;
  bool is_last = false;

  Lattice lattice() const;  // Of the sums, with both halves of each class.
};

struct SumsByClass {
  std::vector<HalfSums> classes;
  std::vector<double> members;  // Each image counts by its probability.

  static bool agree(const SumsByClass& one, const SumsByClass& other);
};

struct ClassMaps {
  std::vector<Reference> classes;

  static bool agree(const ClassMaps& one, const ClassMaps& other);
};

// Gives classes and poses to a share of the particles, and sums their images.
struct Sort {
  Share share;
  Sorting sorting;
  Scope scope;
  tg::Shared<Beliefs> beliefs;
  tg::Shared<ClassMaps> references;

  struct Result {
    SumsByClass sum;
    Posed posed;
    Tally tally;
    Repairs repairs;
  };
  std::vector<FileExtent> reads() const { return share.extents; }
  Result compute(tg::Pack& pack) const;
};

// Solves for each class. The last iteration gives the maps for the user, and the others the next references.
struct SolveClasses {
  Sorting sorting;
  tg::Shared<Beliefs> beliefs;
  tg::Shared<Map> mask;

  struct Result {
    ClassMaps references;
    Census census;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack, SumsByClass sums) const;
};

}  // namespace traygrid::cryoem
