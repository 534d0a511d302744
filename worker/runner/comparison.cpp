#include "worker/runner/comparison.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "worker/runner/grid_files.hpp"

namespace traygrid::runner {
namespace {

constexpr std::uint64_t piece_bytes = 1 << 20;

bool agree(const Setup& setup, const Agreement& alike, const Products& one, const Products& other) {
  const auto by = [&](const Agreement& test) {
    return [&](const File& ours, const File& theirs) {
      return ours.name == theirs.name &&
             test(ours.name, *open_grid_file(ours, setup), *open_grid_file(theirs, setup));
    };
  };
  return by(have_equal_bytes)({"stdout", one.stdout_parts}, {"stdout", other.stdout_parts}) &&
         std::ranges::equal(one.files, other.files, by(alike));
}

}  // namespace

// Equal bytes can be cut into different parts.
bool have_equal_bytes(const std::string& /*name*/, const Source& one, const Source& other) {
  if (one.size() != other.size()) return false;
  for (std::uint64_t offset = 0; offset < one.size(); offset += piece_bytes) {
    std::vector<std::byte> ours(std::min(piece_bytes, one.size() - offset));
    std::vector<std::byte> theirs(ours.size());
    one.read(offset, ours);
    other.read(offset, theirs);
    if (ours != theirs) return false;
  }
  return true;
}

Result compare_rivals(const Setup& setup, const std::vector<Products>& rivals, const Agreement& alike) {
  const int count = static_cast<int>(rivals.size());
  for (int first = 0; 2 * first < count; ++first) {
    std::vector<int> majority{first};
    for (int other = first + 1; other < count; ++other) {
      if (agree(setup, alike, rivals[first], rivals[other])) majority.push_back(other);
    }
    if (2 * std::ssize(majority) > count) return {.outcome = Outcome::done, .majority = majority};
  }
  throw bad_input("no majority of the {} replicas agrees on the result", count);
}

}  // namespace traygrid::runner
