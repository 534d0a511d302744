#include "kernels/apps/cryoem/search/climber.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int smallest_radius = 6;
constexpr int steps_at_top = 3;
constexpr int parties_per_searcher = 16;
constexpr int least_party_for_gpu = 100;
constexpr double farthest_move = 1.5;  // In one step, as a multiple of the turn tried.
constexpr double tiny = std::numeric_limits<float>::min();

// A turn or a shift by this many radians moves the phases at `radius` by a good part of a cycle.
double stride_at(int radius) { return 1.0 / radius; }

double precision_of(double deviation) { return deviation > 0 ? 1 / (deviation * deviation) : 0; }

// Where the parabola through the values at -1, 0 and 1 has its top, or as far toward it as a step may go.
double vertex(double before, double here, double after) {
  const double slope = (after - before) / 2;
  return slope / (std::max(2 * here - before - after, std::abs(slope) / farthest_move) + tiny);
}

// It is 1 + 2 cos of the angle between them.
float trace_between(const Rotation& one, const Rotation& other) {
  float trace = 0;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) trace += one.rows[row][column] * other.rows[row][column];
  }
  return trace;
}

}  // namespace

void for_each_image(std::span<Guess> guesses, const std::function<void(std::span<Guess>)>& visit) {
  while (!guesses.empty()) {
    const auto is_of_another = [&](const Guess& each) { return each.image != guesses[0].image; };
    const std::size_t count = std::ranges::find_if(guesses, is_of_another) - guesses.begin();
    visit(guesses.first(count));
    guesses = guesses.subspan(count);
  }
}

std::vector<Guess> search_in_parties(Engine& engine, int images,
                                     const std::function<std::vector<Guess>(int, int)>& search) {
  const int threads = engine.threads();
  const int parties = engine.sizes().searchers > 1 ? std::min(images, threads * parties_per_searcher)
                                                   : std::clamp(images / least_party_for_gpu, 1, threads);
  std::vector<std::vector<Guess>> found(parties);
  parallel_for(std::min(threads, parties), parties, [&](int party, int /*thread*/) {
    found[party] = search(images * party / parties, images * (party + 1) / parties);
  });
  std::vector<Guess> all;
  for (const std::vector<Guess>& some : found) all.insert(all.end(), some.begin(), some.end());
  return all;
}

void Pruning::apply(std::vector<Guess>& guesses) const {
  const double near_trace = apart_degrees > 0 ? 1 + 2 * std::cos(to_radians(apart_degrees)) : HUGE_VAL;
  std::vector<Guess> kept;
  for_each_image(guesses, [&](std::span<Guess> own) {
    std::ranges::stable_sort(own, std::greater(), &Guess::log_likelihood);
    const double best = own[0].log_likelihood;
    const double floor = best - std::max(margin, margin_share * best);
    const std::size_t first = kept.size();
    for (const Guess& guess : own) {
      const auto earlier = std::span(kept).subspan(first);
      if (earlier.size() == most || (earlier.size() >= least && guess.log_likelihood < floor)) break;
      const auto is_near = [&](const Guess& other) {
        return other.pose.reference == guess.pose.reference &&
               trace_between(other.pose.rotation, guess.pose.rotation) > near_trace;
      };
      if (std::ranges::none_of(earlier, is_near)) kept.push_back(guess);
    }
  });
  guesses = std::move(kept);
}

Climber::Climber(Engine& engine, const Spectra& model, const Noise& noise, int radius, Priors priors)
    : engine_(engine),
      model_(model),
      scale_precision_(precision_of(priors.scale_deviation)),
      origin_precision_(precision_of(priors.origin_deviation_pixels)) {
  for (; levels_.empty() || radius >= smallest_radius; radius /= 2) {
    Points points = disc_points(radius, noise);
    const auto counted = static_cast<int>(points.count() - std::ranges::count(points.weight, 0.0F));
    levels_.insert(levels_.begin(), {radius, std::move(points), counted});
  }
}

void Climber::weigh(const Chunk& chunk, std::span<Guess> guesses) const { take_best(chunk, guesses, {{}}); }

void Climber::climb(const Chunk& chunk, std::vector<Guess>& guesses, int from_radius,
                    const Pruning& pruning) const {
  for (const Level& level : std::span(levels_).first(levels_.size() - 1)) {
    if (2 * level.radius > from_radius) step(chunk, guesses, level);
  }
  step(chunk, guesses, levels_.back());
  weigh(chunk, guesses);
  pruning.apply(guesses);
  for (int done = 1; done < steps_at_top; ++done) step(chunk, guesses, levels_.back());
  weigh(chunk, guesses);
}

void Climber::look_around(const Chunk& chunk, std::span<Guess> guesses) const {
  const double stride = 2 * stride_at(levels_.back().radius);
  std::vector<Rotation> turns;
  for (const double x : {0.0, -stride, stride}) {
    for (const double y : {0.0, -stride, stride}) {
      for (const double z : {0.0, -stride, stride}) turns.push_back(Rotation::about({x, y, z}));
    }
  }
  take_best(chunk, guesses, turns);
}

void Climber::Fit::apply(Guess& guess, const Rotation& turn) const {
  Pose& pose = guess.pose;
  pose.rotation = turn * pose.rotation;
  pose.origin_x += static_cast<float>(move[0]);
  pose.origin_y += static_cast<float>(move[1]);
  pose.score = static_cast<float>(correlation);
  pose.scale = static_cast<float>(scale);
  guess.log_likelihood = log_likelihood;
  guess.precision = precision;
  guess.misfit = misfit;
}

Climber::Fit Climber::fit(const Overlap& overlap, const Pose& pose, int radius) const {
  const auto best_scale = [&](double cross) {
    return std::max(0.0,
                    (2 * cross + scale_precision_) / (2 * overlap.model_power + scale_precision_ + tiny));
  };
  const double radians_a_pixel = 2 * std::numbers::pi / model_.lattice.box;
  const std::array<double, 2> origin{pose.origin_x, pose.origin_y};
  const std::array slope{overlap.slope_x * radians_a_pixel, overlap.slope_y * radians_a_pixel};
  const double curvature = std::max(overlap.curvature, 0.0F) * radians_a_pixel * radians_a_pixel;

  const double twice_scale = 2 * best_scale(overlap.cross);
  const std::array pull{twice_scale * slope[0] - origin_precision_ * origin[0],
                        twice_scale * slope[1] - origin_precision_ * origin[1]};
  const double farthest_pixels = farthest_move * stride_at(radius) / radians_a_pixel;
  const double stiffness = std::max(twice_scale * curvature + origin_precision_,
                                    std::sqrt(pull[0] * pull[0] + pull[1] * pull[1]) / farthest_pixels) +
                           tiny;

  Fit fit{.precision = twice_scale * curvature};
  double cross = overlap.cross;
  for (int axis = 0; axis < 2; ++axis) {
    const double move = fit.move[axis] = pull[axis] / stiffness;
    cross += move * (slope[axis] - move * curvature / 2);
    fit.log_likelihood -= origin_precision_ * (origin[axis] + move) * (origin[axis] + move) / 2;
  }
  const double scale = fit.scale = best_scale(cross);
  fit.log_likelihood +=
      scale * (2 * cross - scale * overlap.model_power) - scale_precision_ * (scale - 1) * (scale - 1) / 2;
  fit.misfit = overlap.image_power - scale * (2 * cross - scale * overlap.model_power);
  fit.correlation = cross / std::sqrt(double{overlap.model_power} * overlap.image_power + tiny);
  return fit;
}

std::vector<Climber::Fit> Climber::measure(const Chunk& chunk, std::span<const Guess> guesses,
                                           const std::vector<Rotation>& turns, const Level& level) const {
  Shots shots;
  shots.shots.reserve(guesses.size());
  shots.planes.reserve(guesses.size() * turns.size());
  for (const Guess& guess : guesses) {
    shots.shots.push_back(shot_of(chunk.particles[guess.image].ctf, guess.pose, guess.image, model_.lattice));
    for (const Rotation& turn : turns)
      shots.planes.push_back(plane_of(turn * guess.pose.rotation, model_.lattice));
  }
  const std::vector<Overlap> overlaps = engine_.overlap(model_, chunk.images, shots, level.points);
  std::vector<Fit> fits(overlaps.size());
  for (std::size_t i = 0; i < fits.size(); ++i)
    fits[i] = fit(overlaps[i], guesses[i / turns.size()].pose, level.radius);
  return fits;
}

void Climber::take_best(const Chunk& chunk, std::span<Guess> guesses,
                        const std::vector<Rotation>& turns) const {
  const std::vector<Fit> fits = measure(chunk, guesses, turns, levels_.back());
  for (std::size_t i = 0; i < guesses.size(); ++i) {
    const auto around = std::span(fits).subspan(i * turns.size(), turns.size());
    const auto best = std::ranges::max_element(around, {}, &Fit::log_likelihood);
    best->apply(guesses[i], turns[best - around.begin()]);
  }
}

void Climber::step(const Chunk& chunk, std::span<Guess> guesses, const Level& level) const {
  const std::vector<int> axes = model_.lattice.solid ? std::vector{0, 1, 2} : std::vector{2};
  const double stride = stride_at(level.radius);
  std::vector<Rotation> turns(1);
  for (const int axis : axes) {
    for (const double angle : {-stride, stride}) {
      Vector3 turn{};
      turn[axis] = angle;
      turns.push_back(Rotation::about(turn));
    }
  }
  const std::vector<Fit> fits = measure(chunk, guesses, turns, level);
  auto next = fits.begin();
  for (Guess& guess : guesses) {
    Fit here = *next++;
    Vector3 turn{};
    for (const int axis : axes) {
      const Fit& before = *next++;
      const Fit& after = *next++;
      const double top = vertex(before.log_likelihood, here.log_likelihood, after.log_likelihood);
      turn[axis] = top * stride;
      here.move[0] += top * (after.move[0] - before.move[0]) / 2;
      here.move[1] += top * (after.move[1] - before.move[1]) / 2;
    }
    here.apply(guess, Rotation::about(turn));
  }
}

void climb_to_best(Engine& engine, const Climber& climber, const Spectra& images, std::span<Particle> chunk,
                   std::span<const Pose> starts, int from_radius) {
  const auto each = static_cast<int>(starts.size() / chunk.size());
  const auto climb = [&](int first, int end) {
    std::vector<Guess> guesses;
    for (int i = first * each; i < end * each; ++i) guesses.push_back({i / each, starts[i]});
    climber.climb({images, chunk}, guesses, from_radius, {});
    return guesses;
  };
  for (const Guess& best : search_in_parties(engine, static_cast<int>(chunk.size()), climb))
    chunk[best.image].pose = best.pose;
}

}  // namespace traygrid::cryoem
