// Expectation maximisation over a list of events, on one device. With P the events' lines, G the blur, s
// the sensitivity and b the lines' background of randoms, a step makes of the image x:
//
//   counts = x · G Pᵀ (1 / (P G x + b)),    x' = counts / s.
//
// Each event is worth one count, less its chance of being random, so Σ s x' is the number of true events. A
// subset's counts are scaled up to those of all.
#pragma once

#include <map>

#include "kernels/apps/pet/blur.hpp"
#include "kernels/apps/pet/response.hpp"

namespace traygrid::pet {

// What a pass over some events has found.
struct Tally {
  double prompts = 0;
  double delayed = 0;
  Fit fit;
  double randoms = 0;  // The rays that the image does not account for. Only a tally of all events has them.

  void operator+=(const Tally& other) {
    prompts += other.prompts;
    delayed += other.delayed;
    fit += other.fit;
  }

  // Σ log(P G x + b) - Σ s x.
  double log_likelihood() const { return fit.log_integrals - (fit.rays - randoms); }
};

// What a subset's counts are multiplied by. Nothing if it has none, and so cannot improve the image.
inline std::optional<float> subset_factor(const Tally& all, const Tally& subset) {
  if (subset.fit.rays == 0) return std::nullopt;
  return static_cast<float>(all.fit.rays / subset.fit.rays);
}

Image gains_of(Image sensitivity);

// It is even, and as bright as the frame's events make it. Were it much too faint, nearly all of them would
// at first be ascribed to randoms.
Image first_image(Image sensitivity, const Frame& frame);

// Σ s x.
double expected_counts(const Image& image, const Image& sensitivity);

class Reconstruction {
 public:
  using Stretches = std::vector<Records>;

  // What the arguments refer to must outlive this.
  Reconstruction(Engine& engine, const Response& response, EventFile file, int threads);

  // Events stay on the device while there is room. This frees it for other stretches of the file.
  void forget_events();

  // Only its events count from now on. At first, all do.
  void set_frame(const Frame& frame);

  void set_image(const Image& image);
  void set_sensitivity(const Image& sensitivity) { engine_.write(Volume::gains, gains_of(sensitivity)); }
  Image image() { return engine_.read(Volume::image); }

  // Holds the image against the subsets from `first_subset` on.
  Tally measure(const Stretches& records, int first_subset = 0);
  // The same for one subset, which it also ascribes to the voxels. One of the next two may follow.
  Tally expect(const Stretches& records, int subset);
  Image counts();
  void maximise(float factor);

  // A step for each subset of the whole frame. The tally is that of the image before.
  Tally iterate();

 private:
  struct Piece {
    Tally tally;  // Without a fit.
    std::vector<std::unique_ptr<Batch>> batches;
  };
  using BatchVisitor = std::function<Fit(Batch&)>;

  Tally visit_subset(const Stretches& records, int subset, const BatchVisitor& visit);
  Tally visit_piece(Records records, int subset, const BatchVisitor& visit);

  Engine& engine_;
  const Response& response_;
  const Setup& setup_;
  EventFile file_;
  int threads_;  // To read and trace the events.
  Blur blur_;
  Frame frame_;
  std::map<std::pair<std::uint64_t, int>, Piece> kept_;  // By first record and subset.
  std::size_t kept_rays_ = 0;
};

}  // namespace traygrid::pet
