#include "worker/runner/core/comparison.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "worker/runner/core/grid_files.hpp"
#include "worker/runner/core/rounding.hpp"

namespace traygrid::runner {
namespace {

using Likeness = std::function<bool(const Products& one, const Products& other)>;

bool have_equal_parts(const File& one, const File& other) {
  return std::ranges::equal(one.parts, other.parts, [](const Part& ours, const Part& theirs) {
    return ours.sha256 == theirs.sha256 && ours.data == theirs.data;
  });
}

Likeness likeness(const Setup& setup, const Agreement& of_stdout, const Agreement& of_files) {
  const auto by = [&setup](const Agreement& test) {
    return [&setup, test](const File& ours, const File& theirs) {
      return ours.name == theirs.name &&
             (have_equal_parts(ours, theirs) ||
              test(ours.name, *open_grid_file(ours, setup), *open_grid_file(theirs, setup)));
    };
  };
  return [printed = by(of_stdout), made = by(of_files)](const Products& one, const Products& other) {
    return printed({"stdout", one.stdout_parts}, {"stdout", other.stdout_parts}) &&
           std::ranges::equal(one.files, other.files, made);
  };
}

// By the first of `likenesses` that gives one.
Result find_majority(const std::vector<Products>& rivals, const std::vector<Likeness>& likenesses) {
  const int count = static_cast<int>(rivals.size());
  for (const Likeness& alike : likenesses) {
    for (int first = 0; 2 * first < count; ++first) {
      std::vector<int> majority{first};
      for (int other = first + 1; other < count; ++other) {
        if (alike(rivals[first], rivals[other])) majority.push_back(other);
      }
      if (2 * std::ssize(majority) > count) return {.outcome = Outcome::done, .majority = majority};
    }
  }
  throw bad_input("no majority of the {} replicas agrees on the result", count);
}

}  // namespace

// Equal bytes can be cut into different parts.
bool are_identical(const std::string& /*name*/, const Source& one, const Source& other) {
  return have_equal_bytes(one, other);
}

Result compare_rivals(const Setup& setup, const std::vector<Products>& rivals, const Agreement& alike) {
  return find_majority(rivals, {likeness(setup, are_identical, alike)});
}

Result compare_plans(const Setup& setup, const std::vector<Products>& rivals) {
  return find_majority(rivals, {likeness(setup, are_identical, are_identical),
                                likeness(setup, differ_only_by_rounding, differ_only_by_rounding)});
}

}  // namespace traygrid::runner
