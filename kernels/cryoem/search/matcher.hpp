// The exhaustive search: every image against every reference, at every shift and in-plane angle of a grid.
//
// Spectra are sampled on rings. A shift multiplies them by phases, and a turn slides them along the rings, so
// all angles of one pair come from products of the rings' harmonics. A ring's real part has only even
// harmonics and its imaginary part only odd ones; folding it about the x axis parts cosines from sines. That
// leaves four classes of a quarter of the angles each, and three real matrix products:
//
//   harmonics   = basis · folded rings              for each class
//   products    = references · harmonics            for each harmonic, summed over the rings
//   correlation = basisᵀ · products                 for each class
#pragma once

#include "kernels/cryoem/engine/transforms.hpp"
#include "kernels/cryoem/shots.hpp"

namespace traygrid::cryoem {

struct SearchGrid {
  int angles = 0;  // A multiple of 4.
  int rings = 0;   // As many as those angles resolve.
  double shift_step = 1;
  int shift_steps = 0;  // To either side.

  static SearchGrid of(int box, double angle_step_degrees, double max_shift_pixels);

  int shifts() const { return (2 * shift_steps + 1) * (2 * shift_steps + 1); }
  // What a Matcher keeps on the device.
  std::size_t reference_bytes(std::size_t references) const;
};

// Numbered in their order.
std::vector<Pose> poses_of(const std::vector<Rotation>& views);

class Matcher {
 public:
  // The references are `model` in these `views`. `weights` say how far each shell is to be trusted.
  Matcher(Engine& engine, const SearchGrid& grid, const Spectra& model, std::vector<Pose> views,
          const Shells& weights);

  // For each image, its pose against each of its `best` best references, or against all if there are fewer.
  // Shifts start from its present origin. Returns [image][rank]. Scores compare only within an image.
  std::vector<Pose> match(std::span<const Particle> chunk, const Array& pixels, int best);

 private:
  struct Group {  // Of references that are matched at once.
    int first = 0;
    int count = 0;
    std::unique_ptr<Array> matrices;  // [parity][harmonic][cosine, sine][ring][cosine, sine][reference]
  };

  struct Scratch {  // Of one searcher.
    std::unique_ptr<Array> samples;
    std::unique_ptr<Array> by_angle;
    std::unique_ptr<Array> harmonics;
    std::unique_ptr<Array> products;
  };

  void add_group(const Spectra& model, int first, int count, const Shells& weights);
  void match_batch(std::span<const Particle> batch, int first_image, std::span<Pose> rankings,
                   Scratch& scratch);
  void take_harmonics(std::span<const Particle> batch, int first_image, const RingShape& shape,
                      Scratch& scratch);
  void correlate(const Group& group, const RingShape& shape, Scratch& scratch);
  std::vector<float> norms_of(std::span<const Particle> batch) const;
  Pose pose_at(const Peak& peak, int reference, const Pose& start) const;

  Engine& engine_;
  SearchGrid grid_;
  std::vector<Pose> views_;
  Transforms transforms_;
  Spectra images_;
  Points points_;
  std::unique_ptr<Array> phases_;
  std::unique_ptr<Array> bases_;  // [plain, transposed][class][depth][row]
  std::vector<Group> groups_;
  std::vector<float> powers_;  // [ring][reference], weighted.
  std::vector<Scratch> scratch_;
};

}  // namespace traygrid::cryoem
