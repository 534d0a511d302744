// Adds up exp(-energy) over the poses of a probe at each point of a slab, frame after frame.
#pragma once

#include <memory>

#include "kernels/apps/md/ligands/probe.hpp"
#include "kernels/apps/md/ligands/trials.h"
#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md::ligands {

// An atom and a site have the energy A / r¹² - B / r⁶. These are A and B for the first site, and for the
// second.
using Coefficients = std::array<float, 4>;

struct Sampling {
  std::vector<Pose> poses;
  std::vector<Coefficients> coefficients;  // For each atom of the system.
};

class Insertions {
 public:
  virtual ~Insertions() = default;
  // The search must reach as far as the cutoff, from all of the slab and its margin.
  virtual void add(const Neighbours& frame) = 0;
  // This is the last call.
  virtual std::vector<double> take_sums() = 0;
};

// The arguments must outlive these.
std::unique_ptr<Insertions> make_cpu_insertions(tg::Pack& pack, const Trials& trials,
                                                const Sampling& sampling);
std::unique_ptr<Insertions> make_gpu_insertions(tg::Pack& pack, const Trials& trials,
                                                const Sampling& sampling);

}  // namespace traygrid::md::ligands
