// Counts what packs have repaired in single images, which the plan's survey of a sample cannot know.
#pragma once

#include "kernels/app.hpp"

namespace traygrid::cryoem {

// The counts are floats, which the apps' comparisons of replicas read.
struct Repairs {
  float outliers = 0;  // This counts pixels.
  float strays = 0;    // This counts images whose background or scale was far from the others'.

  bool is_empty() const { return outliers == 0 && strays == 0; }
  void add(const Repairs& more);

  // A share without repairs has no file.
  void save(int share, Outputs& outputs) const;
  static Repairs gather(int shares, const Files& made);

  void report(Plan& plan) const;
};

}  // namespace traygrid::cryoem
