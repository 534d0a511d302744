// Class averages: the sum of CTF x image in the reference's frame, divided shell by shell by the sum of CTF².
#pragma once

#include "kernels/apps/cryoem/workshop.hpp"

namespace traygrid::cryoem {

// One particle in another class changes much in both of these, so replicas are compared by their power alone.
struct ClassSums {
  // Each class has the sum of CTF² for each shell and then its summed image, or nothing if it has no members.
  std::vector<std::vector<float>> classes;

  static bool agree(const ClassSums& one, const ClassSums& other);
};

struct Averages {
  std::vector<float> pixels;  // A class without members is all zeros.

  static bool agree(const Averages& one, const Averages& other);
};

// `share` has poses in the references' planes.
ClassSums sum_classes(Workshop& shop, Dataset& share, std::size_t class_count);

Averages average(const ClassSums& sums, const Box& box, int threads);

}  // namespace traygrid::cryoem
