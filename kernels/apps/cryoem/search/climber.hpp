// The local search: moves poses uphill, to fractions of a pixel and of a degree.
//
// An image D is taken to be s × T and noise, where T is its slice times the CTF. The log-likelihood, against
// noise alone, is then Σ weight × (2 s Re(conj(D) T) - s² |T|²), to which the priors of the scale s and of
// the origin are added. Each step measures it a small turn to either side on each axis, and moves to the tops
// of the parabolas through those. The shift follows by Newton's method. Steps begin at low resolution, where
// hills are wide, and end at the highest.
#pragma once

#include <functional>

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/apps/cryoem/shots.hpp"

namespace traygrid::cryoem {

// A pose that an image may have. In a list, those of one image stand together.
struct Guess {
  int image = 0;  // Within its chunk.
  Pose pose;
  double log_likelihood = 0;
  double misfit = 0;     // The residual's weighted power, which noise alone makes 1 for each frequency.
  double precision = 0;  // The log-likelihood's curvature by the origin, for each squared pixel.
};

// Calls `visit` with each image's guesses.
void for_each_image(std::span<Guess> guesses, const std::function<void(std::span<Guess>)>& visit);

// Cuts `images` into parties for the engine's threads: small ones, or large ones where they take turns at a
// GPU. `search(first, end)` gives a party's guesses, which are returned in their order.
std::vector<Guess> search_in_parties(Engine& engine, int images,
                                     const std::function<std::vector<Guess>(int first, int end)>& search);

// Both priors are normal, the scale's about 1 and the origin's about 0. A deviation of 0 allows any value.
struct Priors {
  float scale_deviation = 0;
  float origin_deviation_pixels = 0;
};

// Which of an image's guesses are worth keeping, the likeliest first.
struct Pruning {
  std::size_t least = 1;
  std::size_t most = 1;
  double margin =
      0;  // Beyond the `least`, none lies further below the best, or further than this share of it.
  double margin_share = 0;
  double apart_degrees = 0;  // Of two that are nearer, and of one class, the likelier stays.

  void apply(std::vector<Guess>& guesses) const;
};

// Any of the engine's threads may use it at the same time.
class Climber {
 public:
  // `images` are the spectra of the particles, without padding.
  struct Chunk {
    const Spectra& images;
    std::span<const Particle> particles;
  };

  // It uses the frequencies below `radius`. Against a model of images, poses turn only in their plane.
  Climber(Engine& engine, const Spectra& model, const Noise& noise, int radius, Priors priors = {});

  // How many frequencies a guess is weighed by.
  int points() const { return levels_.back().counted; }

  // Gives each guess its best nearby origin, and its scale, score and likelihood there.
  void weigh(const Chunk& chunk, std::span<Guess> guesses) const;

  // The guesses are good to the resolution `from_radius`. After a first step, only those go on that `pruning`
  // keeps. They end weighed.
  void climb(const Chunk& chunk, std::vector<Guess>& guesses, int from_radius, const Pruning& pruning) const;

  // Moves each guess to the best of its pose and the 26 around it, which may lie on another hill.
  void look_around(const Chunk& chunk, std::span<Guess> guesses) const;

 private:
  struct Level {
    int radius = 0;
    Points points;
    int counted = 0;  // So many of them have a weight.
  };

  // What a pose comes to once its origin has made the best nearby `move`, in pixels.
  struct Fit {
    double log_likelihood = 0;
    std::array<double, 2> move{};
    double scale = 0;
    double correlation = 0;
    double misfit = 0;
    double precision = 0;

    void apply(Guess& guess, const Rotation& turn) const;
  };

  Fit fit(const Overlap& overlap, const Pose& pose, int radius) const;
  // Returns [guess][turn].
  std::vector<Fit> measure(const Chunk& chunk, std::span<const Guess> guesses,
                           const std::vector<Rotation>& turns, const Level& level) const;
  void take_best(const Chunk& chunk, std::span<Guess> guesses, const std::vector<Rotation>& turns) const;
  void step(const Chunk& chunk, std::span<Guess> guesses, const Level& level) const;

  Engine& engine_;
  const Spectra& model_;
  double scale_precision_;
  double origin_precision_;
  std::vector<Level> levels_;  // Each has twice the radius of the one before.
};

// Gives each particle the best pose that its `starts`, [image][start], lead to.
void climb_to_best(Engine& engine, const Climber& climber, const Spectra& images, std::span<Particle> chunk,
                   std::span<const Pose> starts, int from_radius);

}  // namespace traygrid::cryoem
