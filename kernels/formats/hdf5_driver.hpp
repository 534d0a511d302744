// An HDF5 virtual file driver, through which the library uses `Files` and never the disk. The library hands
// the driver on to the files that external links and virtual datasets name.
#pragma once

#include <cstddef>
#include <exception>
#include <set>
#include <string>
#include <vector>

#include "kernels/formats/hdf5_library.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

// Where a file and those that it links to are kept. It must outlive them.
struct Hdf5Storage {
  const Files* files = nullptr;    // To read from; without it, one file is written to `written`.
  bool is_growing = false;         // Whether a writer may be adding to `files`.
  std::vector<std::byte> written;  // Up to the last byte that the library wrote.
  std::set<std::string> opened;    // Names in `files`.
  std::string last_absent;         // The name that was last looked for in vain.
  std::exception_ptr failure;      // What `files` threw: exceptions may not pass through C.

  void rethrow_failure() {
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
  }
};

// A file access property list that uses `storage`.
Hdf5Id hdf5_access(Hdf5Storage& storage);

// The library looks for linked files beside the linking one, and would take a relative name to be under the
// working folder. So it is given names under a made-up root.
std::string to_hdf5_name(const std::string& name);
std::string from_hdf5_name(const std::string& name);

}  // namespace traygrid
