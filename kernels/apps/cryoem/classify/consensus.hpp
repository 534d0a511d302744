// Maps are classified from the poses of a short refinement, which also shows that the images hold more than
// noise.
#pragma once

#include "kernels/apps/cryoem/classify/classification.hpp"
#include "kernels/apps/cryoem/likelihood/iterating.hpp"
#include "kernels/apps/cryoem/refine/refinement.hpp"

namespace traygrid::cryoem {

// The particles are binned already.
inline Refinement begin_consensus(tg::Plan& plan, Dataset& dataset, const Box& whole,
                                  const RefinementStart& start) {
  constexpr int most_iterations = 7;
  RefineOptions options = RefineOptions::of(plan.params(), whole);
  options.usual_low_pass_radius =
      std::min(options.usual_low_pass_radius, std::max(dataset.box.nyquist() / 2.0, 6.0));
  options.most_iterations = most_iterations;
  return Refinement::begin(plan, dataset, options, start, Refinement::Purpose::preparation);
}

// The sequel of a consensus. Its own sequel follows the classification.
template <typename Sequel>
struct ThenClassify {
  ClassOptions options;
  Sequel sequel;

  tg::Next after(tg::Plan& plan, const Refinement& consensus, const Dataset& dataset) const {
    consensus.repairs.report(plan);
    return iterate(plan, dataset,
                   Classification::of_maps(dataset, options, consensus.beliefs, consensus.mask), sequel);
  }
};

}  // namespace traygrid::cryoem
