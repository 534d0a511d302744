// Opens HDF5 datasets, and makes sure beforehand that they can be read. Callers hold `lock_hdf5`.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/formats/hdf5_driver.hpp"

namespace traygrid {

// An open file, with those that it links to.
struct Hdf5Archive {
  Hdf5Archive(const Files& files, std::string file_name, bool is_growing);

  // Throws the reason why `path` could not be read, unless `succeeded`.
  void require(bool succeeded, const std::string& path);

  std::string name;
  Hdf5Storage storage;
  Hdf5Id file;
  std::string absent_group_file;
};

struct Hdf5Dataset {
  Hdf5Id id;
  std::vector<std::int64_t> sizes;  // Slowest first.
  std::vector<std::int64_t> block;  // What is decoded as one, in as many dimensions.
};

bool holds_numbers(hid_t dataset);

// Slowest first; {0} for a dataset that holds nothing, or whose sizes cannot be read.
std::vector<std::int64_t> dataset_sizes(hid_t dataset);

// Throws bad_input unless the dataset holds numbers, and all its files and filters are there.
Hdf5Dataset open_hdf5_dataset(Hdf5Archive& archive, const std::string& path);

}  // namespace traygrid
