// What one iteration learns of the images as a whole, and the next one takes as known.
#pragma once

#include "kernels/apps/cryoem/shots.hpp"

namespace traygrid::cryoem {

// Sums over one shell of some images, for the line through the residuals' power against CTF².
struct ShellTally {
  double points = 0;
  double ctf_squares = 0;
  double ctf_fourths = 0;
  double powers = 0;
  double products = 0;  // Of the power and CTF².

  void add(double ctf_square, double power);
};

// Sums over images. Those of different packs simply add.
struct Tally {
  double images = 0;
  double particles =
      0;  // Each image counts by the probability that it is no junk, here and in the next three.
  double origin_squares = 0;  // The expected square of one coordinate of the origin, in boxes.
  double certain = 0;         // The probability of the poses near the best.
  double jumped = 0;          // The best pose has turned far.
  double log_evidence = 0;    // Against noise alone.
  std::vector<ShellTally> shells;

  double certainty() const { return particles > 0 ? certain / particles : 0; }
  double jumped_share() const { return particles > 0 ? jumped / particles : 0; }

  // Rounding moves a few poses, and with them the smaller sums.
  static bool agree(const Tally& one, const Tally& other);
};

struct Beliefs {
  Noise noise;
  double origin_deviation = 0;  // In boxes.
  double junk_share = 0;        // With 0, every image is taken for a particle.
  bool knows_scale = false;     // The references have the scale of the images.

  // `weights` are one over the images' power.
  static Beliefs first(Shells weights, double max_shift);
  // Once references have been made from the images that gave this tally.
  Beliefs after(const Tally& tally) const;
};

}  // namespace traygrid::cryoem
