// A Molden file line by line, before its sections are held against each other.
#pragma once

#include <set>

#include "kernels/apps/md/fields/orbital/molden.hpp"

namespace traygrid::md::fields {

constexpr int most_functions = 20'000;

struct Sections {
  Molden file;                 // All its shells are Cartesian as yet.
  std::set<std::string> tags;  // In lower case, without brackets.
};

Sections read_sections(const Files& files, const std::string& name);

}  // namespace traygrid::md::fields
