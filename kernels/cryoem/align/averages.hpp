// Class averages: the sum of CTF x image in the reference's frame, divided shell by shell by the sum of CTF².
#pragma once

#include "kernels/cryoem/workshop.hpp"

namespace traygrid::cryoem {

// One class's sums, all in floats: its number, the sum of CTF² for each shell, and the summed image. A file
// of sums is a row of these.
using ClassRecord = std::span<const float>;

// Visits the classes that have members. `share` has poses in the references' planes.
void sum_classes(Workshop& shop, Dataset& share, const std::function<void(ClassRecord)>& visit);

class ClassTotals {
 public:
  ClassTotals(std::size_t classes, const Box& box) : box_(box), images_(classes * box.pixels()) {}

  void add(ClassRecord record);
  void add_file(const Source& sums);
  // A class without members is all zeros.
  std::vector<float> averages(int threads) &&;

 private:
  std::span<float> image_of(std::size_t number);

  Box box_;
  std::vector<float> images_;
  std::map<std::size_t, Shells> weights_;
};

// One particle in another class changes such a file's layout, so only its power is compared.
bool class_sums_agree(const Source& one, const Source& other);

}  // namespace traygrid::cryoem
