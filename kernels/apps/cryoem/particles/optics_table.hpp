// The optics table of an output file. RELION 3.1 looks for the microscope there alone, so what older files
// say in each row is gathered into groups, and what no file says is filled in.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/apps/cryoem/particles/particle_table.hpp"

namespace traygrid::cryoem {

class OpticsTable {
 public:
  // One group, for a bare stack.
  OpticsTable() : numbers_{{Key{1, {}}, 1}} {}
  OpticsTable(const Files& files, const std::string& name, const StarLayout& layout, const Dataset& dataset);

  // The group of the row that `particles` is at, which counts from 0.
  int number_of(const ParticleTable& particles, std::size_t row) const {
    return numbers_.at(key_of(particles, row));
  }

  void write(StarWriter& writer, const StarLayout& layout, const Box& box) const;

 private:
  // The row's group in the input, and its values of `row_fields_`. Where boxes differ, its pixel and its box
  // follow.
  using Key = std::pair<int, std::vector<std::string>>;

  Key key_of(const ParticleTable& particles, std::size_t row) const;

  std::vector<Box> boxes_;  // By row; empty if all are the dataset's.
  std::vector<Field> row_fields_;
  std::map<Key, int> numbers_;
};

}  // namespace traygrid::cryoem
