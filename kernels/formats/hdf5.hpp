// Reads HDF5 files, following external links and virtual datasets into other files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/formats/image_stack.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

struct Hdf5Archive;

bool looks_like_hdf5(const Source& source);

// What a file's first bytes say of its writer, who may have died since. SWMR lets others read meanwhile.
enum class Hdf5State { closed, open, open_with_swmr };
// Nothing unless it is an HDF5 file.
std::optional<Hdf5State> state_of_hdf5(const Source& source);

// Paths are from the root group. Whatever cannot be read is bad_input that names the file, such as the absent
// target of a link. `files` must outlive this and its stacks.
class Hdf5File {
 public:
  // A file that `is_growing` is read as it is now, by SWMR. Its Source must then always tell its present
  // size.
  Hdf5File(const Files& files, const std::string& name, bool is_growing = false);

  // Whether there is a link at `path`, even one that leads nowhere.
  bool has(const std::string& path) const;
  // The paths of the groups in a group, by name, without those that cannot be opened.
  std::vector<std::string> groups(const std::string& path) const;
  bool is_group(const std::string& path) const;

  struct Entry {
    std::string path;
    std::vector<std::int64_t> sizes;
    bool is_growing = false;
  };
  // The datasets of numbers at any depth below a group, each under one of its paths, without those that
  // cannot be opened.
  std::vector<Entry> datasets(const std::string& path) const;

  // A linked file for want of which a search has missed something; empty if there is none.
  std::string absent_group_file() const;
  // Empty if the attribute is absent or not text.
  std::string text_attribute(const std::string& path, const std::string& name) const;

  // A dataset's sizes, slowest first.
  std::vector<std::int64_t> sizes(const std::string& path) const;
  bool is_virtual(const std::string& path) const;
  // All of a small dataset.
  std::vector<double> numbers(const std::string& path) const;
  // A dataset of up to three dimensions. With `rows_first`, it is stored as [row][image][column].
  std::shared_ptr<const ImageStack> images(const std::string& path, bool rows_first = false) const;

  // This file, and those that the calls so far have led to.
  std::vector<std::string> files_used() const;

 private:
  std::vector<std::string> members(const std::string& path) const;
  void note_absent_group() const;

  std::shared_ptr<Hdf5Archive> archive_;
};

}  // namespace traygrid
