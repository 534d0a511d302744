// What the last plan step needs to know of a slab, so that it need not read the slab itself.
#pragma once

#include "kernels/apps/md/fields/layout.hpp"

namespace traygrid::md::fields {

// `values` are those of the slab.
std::vector<float> summarise(const Layout& layout, int slab, std::span<const float> values);

struct Summary {
  Statistics statistics;
  std::vector<std::byte> preview_png;
};

// Sums up the whole grid.
Summary join_summaries(const Layout& layout, const std::function<std::vector<float>(int slab)>& summary_of);

}  // namespace traygrid::md::fields
