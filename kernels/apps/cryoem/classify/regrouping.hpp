// How classes are split, joined and put in order from one iteration to the next.
#pragma once

#include <vector>

namespace traygrid::cryoem {

// What an iteration has found of each class.
struct Census {
  std::vector<double> members;
  std::vector<double> details{};   // The power of its signal, beyond its coarse shape.
  std::vector<double> products{};  // [class][class], of their signals. Only maps have these.

  static bool agree(const Census& one, const Census& other);

  // Those that have enough members to be matched against, or else the largest.
  std::vector<int> living() const;
  // From 0 to 1 for each class: its detail, as a share of that of the median particle's class.
  std::vector<float> scores() const;
};

// Classes that score less look like junk.
inline constexpr float least_class_score = 0.45F;

// Says in which of the new classes the images of each old one are summed.
struct Regrouping {
  int classes = 0;
  std::vector<std::vector<int>> heirs;  // An old class that has several is dealt out among them at random.
  bool keeps_junk = false;              // The last new class takes it.

  // Both `old` and the result may be `junk_class`.
  int heir_of(int old, int row) const;

  static Regrouping dealing(int classes);
  static Regrouping keeping(const Census& census);
  // A class that has all but died takes half of one of the largest.
  static Regrouping reviving(const Census& census);
  // The two whose joining loses least are joined, again and again, until there are so many.
  static Regrouping joining(const Census& census, int classes);
  // The largest comes first.
  static Regrouping ordering(const Census& census, bool keeps_junk);
};

}  // namespace traygrid::cryoem
