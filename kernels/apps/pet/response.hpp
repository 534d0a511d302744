// What the scanner is expected to report on the line between two crystals, of an image x:
//
//   w ∫ x dl + r,    w = e₁ e₂ exp(-∫ μ dl) A₁ cos(a₁) A₂ cos(a₂) / (2 pi d² V).
//
// e is a crystal's efficiency, A its face and a the angle between that and the line; d is the line's length,
// μ the attenuation, V a voxel's volume, and r the number of randoms.
//
// With a time of flight, x is weighted by exp(-t² / 2), where t counts standard deviations from the place
// that the time gives. Randoms are even over the window of coincidence, so r becomes their part under that
// curve.
#pragma once

#include "kernels/apps/pet/engine/ray.hpp"
#include "kernels/apps/pet/frames.hpp"
#include "kernels/apps/pet/scan/crystal_tree.hpp"
#include "kernels/apps/pet/setup.hpp"

namespace traygrid::pet {

// Several threads may use one at once.
class Response {
 public:
  // `attenuation` has the voxels of the setup's map, if there is one. They and the crystals must outlive
  // this.
  Response(const Setup& setup, std::span<const Crystal> crystals, std::span<const float> attenuation = {});

  const Setup& setup() const { return setup_; }
  std::span<const Crystal> crystals() const { return crystals_; }

  // The ray has the weight w. Both give nothing for a pair that cannot report, or a line that misses the
  // grid.
  std::optional<Ray> trace_pair(Pair pair) const;
  // The ray has the background r / w.
  std::optional<Ray> trace_event(const Event& event, const Frame& frame) const;

  // The chance that both photons of a decay on the line get out.
  double passing(const Line& line) const;

 private:
  double weight(const Crystal& one, const Crystal& other) const;

  Setup setup_;
  std::span<const Crystal> crystals_;
  std::span<const float> attenuation_;
  std::optional<CrystalTree> tree_;  // Finds the crystals of events that only have end points.
  bool treats_pairs_alike_;
};

}  // namespace traygrid::pet
