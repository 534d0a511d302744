// A finished classification, as the user gets it.
#pragma once

#include "kernels/apps/cryoem/classify/classification.hpp"

namespace traygrid::cryoem {

struct PublishedClass {
  int particles = 0;
  float score = 0;
  std::vector<std::byte> picture;  // A PNG.

  bool looks_like_junk() const { return score < least_class_score; }
};

// Writes the classes in the box of `whole`, and its particles with their classes and poses from `sorted`. The
// files' names begin with `folder`.
std::vector<PublishedClass> publish_classes(tg::Plan& plan, const std::string& folder,
                                            const Classification& classification, const Dataset& sorted,
                                            const Dataset& whole);

// A class as a map in `box`.
Map map_of_class(const tg::Plan& plan, const Classification& classification, int number, const Box& box);

// Drops the particles of the classes that look like junk.
Dataset without_junk(Dataset sorted, std::span<const PublishedClass> classes);

}  // namespace traygrid::cryoem
