// The expectation step: how probable each class and pose is for each image, and that it is no particle.
//
// Nearly all of an image's probability lies on a few hills. So the likeliest poses of a grid are climbed, and
// each summit stands for its hill, which is taken to be a Gaussian of the curvature there.
//
// Junk is either noise alone, or a lump that has roughly the reference's coarse shape and none of its detail.
#pragma once

#include "kernels/apps/cryoem/likelihood/beliefs.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/search/climber.hpp"
#include "kernels/apps/cryoem/search/matcher.hpp"

namespace traygrid::cryoem {

// How far one iteration looks.
struct Scope {
  enum class Kind : std::uint8_t {
    none,    // The images keep their poses.
    local,   // Each class is tried about the last pose.
    global,  // All views are tried, and the last pose if there is one.
    rough,   // All views are tried, and many are weighed as they lie, for references too vague to climb on.
  };

  Kind kind = Kind::none;
  int radius = 0;  // The frequencies below this are used, in cycles across the box.
  double angle_step_degrees = 0;
  double max_shift = 0;  // About the last origin, in boxes.
  bool has_poses = false;
  double junk_below = 0;  // An image whose poses have less probability together takes the class of junk.
  std::vector<int> classes{0};  // Those of the model that are tried.
  int noise_stride = 1;         // The noise is measured in every so many rows.
  Rotation grid_turn{};         // It turns all views of the grid.

  // A model must reach so far.
  int model_radius(int box) const;
  bool tries_all_views() const { return kind == Kind::global || kind == Kind::rough; }
};

// Gives a stride that leaves enough images to measure their noise.
int noise_stride_for(std::size_t particles);

// A lump of junk may share the frequencies below this with a particle.
int lump_radius(const SearchOptions& options);

// This class is that of a guess that its image is junk.
inline constexpr int junk_class = -1;

class Expectation {
 public:
  // `model` is not read if the scope is `none`. All four must outlive this.
  Expectation(Engine& engine, const Spectra& model, const Scope& scope, const Beliefs& beliefs,
              const SearchOptions& options);

  // Gives each image's probable poses, and then its guess of junk. Each particle takes the most probable
  // pose. `images` are the spectra of `pixels`.
  std::vector<Guess> weigh(std::span<Particle> chunk, const Array& pixels, const Spectra& images,
                           Tally& tally);

 private:
  std::vector<Guess> find_hills(const Climber::Chunk& chunk, std::span<const Pose> matches, int first,
                                int end) const;
  // Of the share of all poses that a guess's hill takes.
  double log_volume(const Guess& guess) const;
  double origin_variance(const Guess& guess) const;
  double share_out(std::span<Guess> own, const Guess* coarse, Tally& tally) const;
  void tally_pose(std::span<const Guess> own, const Pose& last, double particle, Tally& tally) const;
  void tally_noise(std::span<const Particle> chunk, std::vector<int> sample, const Spectra& images,
                   Tally& tally) const;

  Engine& engine_;
  const Spectra& model_;
  const Scope& scope_;
  const Beliefs& beliefs_;
  const SearchOptions& options_;
  SearchGrid grid_;
  std::optional<Matcher> matcher_;
  std::optional<Climber> climber_;
  std::optional<Climber> coarse_;  // It sees only what a lump of junk may share with a particle.
};

// For Engine::back_project, with a plane for each element of `symmetry`.
Shots shots_of(std::span<const Guess> guesses, std::span<const Particle> chunk, const Lattice& sums,
               const std::vector<Rotation>& symmetry);

// Each frequency below `radius` once, weighted by how far ice drowns it. The rest of the noise is the same
// for all images, and cancels.
Points summed_points(int radius, const Noise& noise);

}  // namespace traygrid::cryoem
