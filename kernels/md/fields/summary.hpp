// What the last plan step needs to know of a slab, so that it need not read the slab itself.
#pragma once

#include "kernels/md/fields/layout.hpp"

namespace traygrid::md::fields {

// `values` are those of the slab.
void write_summary(const Layout& layout, int slab, std::span<const float> values, Outputs& outputs);

struct Summary {
  Statistics statistics;
  std::vector<std::byte> preview_png;
};

// Of the whole grid.
Summary join_summaries(const Layout& layout, const Files& made);

}  // namespace traygrid::md::fields
