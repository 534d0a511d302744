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
constexpr std::size_t parties_per_searcher = 16;
constexpr double farthest_move = 1.5;  // In one step, as a multiple of the turn tried.
constexpr double tiny = std::numeric_limits<float>::min();

// A turn or a shift by this many radians moves the phases at `radius` by a good part of a cycle.
double stride_at(int radius) { return 1.0 / radius; }

// An overlap with the best nearby shift applied.
struct Shifted {
  double score = 0;
  double phase_x = 0;
  double phase_y = 0;
};

Shifted best_shift(const Overlap& overlap, int radius) {
  const double slope = std::hypot(overlap.slope_x, overlap.slope_y);
  const double curvature =
      std::max<double>(overlap.curvature, slope / (farthest_move * stride_at(radius))) + tiny;
  const double move = slope / curvature;
  const double gain = move * (slope - move * std::max(overlap.curvature, 0.0F) / 2);
  return {(overlap.cross + gain) / std::sqrt(double{overlap.model_power} * overlap.image_power + tiny),
          overlap.slope_x / curvature, overlap.slope_y / curvature};
}

// Where the parabola through the scores at -1, 0 and 1 has its top, or as far toward it as a step may go.
double vertex(double before, double here, double after) {
  const double slope = (after - before) / 2;
  return slope / (std::max(2 * here - before - after, std::abs(slope) / farthest_move) + tiny);
}

void move(Pose& pose, const Rotation& turn, const Shifted& shift, int box) {
  pose.rotation = turn * pose.rotation;
  pose.origin_x += static_cast<float>(shift.phase_x * box / (2 * std::numbers::pi));
  pose.origin_y += static_cast<float>(shift.phase_y * box / (2 * std::numbers::pi));
}

}  // namespace

Climber::Climber(Engine& engine, const Spectra& model, const Shells& weights, int radius)
    : engine_(engine), model_(model) {
  for (; levels_.empty() || radius >= smallest_radius; radius /= 2)
    levels_.insert(levels_.begin(), {radius, disc_points(radius, weights)});
}

void Climber::climb(const Spectra& images, std::span<Particle> chunk, std::vector<Pose> starts,
                    int from_radius) {
  const std::size_t each = starts.size() / chunk.size();
  for_each_party(images, chunk, [&](const Party& party) {
    const auto own = std::span(starts).subspan(party.first * each, party.particles.size() * each);
    for (std::size_t image = party.first; const Pose& pose : find_summits(party, own, from_radius))
      chunk[image++].pose = pose;
  });
}

std::vector<Pose> Climber::look_around(const Spectra& images, std::span<const Particle> chunk) {
  const Level& level = levels_.back();
  const double stride = 2 * stride_at(level.radius);
  std::vector<Rotation> turns;
  for (const double x : {0.0, -stride, stride}) {
    for (const double y : {0.0, -stride, stride}) {
      for (const double z : {0.0, -stride, stride}) turns.push_back(Rotation::about({x, y, z}));
    }
  }
  std::vector<Pose> poses(chunk.size());
  std::ranges::transform(chunk, poses.begin(), &Particle::pose);
  for_each_party(images, chunk, [&](const Party& party) {
    const auto own = std::span(poses).subspan(party.first, party.particles.size());
    const std::vector<Overlap> overlaps = measure(party, own, turns, level);
    for (std::size_t i = 0; i < own.size(); ++i) {
      const auto around = std::span(overlaps).subspan(i * turns.size(), turns.size());
      const auto best = std::ranges::max_element(
          around, {}, [&](const Overlap& each) { return best_shift(each, level.radius).score; });
      move(own[i], turns[best - around.begin()], best_shift(*best, level.radius), model_.lattice.box);
    }
  });
  return poses;
}

// A lone searcher, as on a GPU, takes the whole chunk.
void Climber::for_each_party(const Spectra& images, std::span<const Particle> chunk,
                             const std::function<void(const Party&)>& visit) {
  const int searchers = engine_.appetite().searchers;
  const std::size_t parties = searchers == 1 ? 1 : std::min(chunk.size(), searchers * parties_per_searcher);
  parallel_for(searchers, static_cast<int>(parties), [&](std::size_t party, int /*searcher*/) {
    const std::size_t first = chunk.size() * party / parties;
    visit({images, first, chunk.subspan(first, chunk.size() * (party + 1) / parties - first)});
  });
}

std::vector<Pose> Climber::find_summits(const Party& party, std::span<Pose> starts, int from_radius) {
  for (const Level& level : std::span(levels_).first(levels_.size() - 1)) {
    if (2 * level.radius > from_radius) step(party, starts, level);
  }
  step(party, starts, levels_.back());

  const std::vector<Overlap> overlaps = measure(party, starts, {{}}, levels_.back());
  for (std::size_t i = 0; i < starts.size(); ++i)
    starts[i].score = static_cast<float>(best_shift(overlaps[i], levels_.back().radius).score);
  std::vector<Pose> best(party.particles.size());
  const std::size_t each = starts.size() / best.size();
  for (std::size_t image = 0; image < best.size(); ++image)
    best[image] = std::ranges::max(starts.subspan(image * each, each), {}, &Pose::score);

  for (int done = 1; done < steps_at_top; ++done) step(party, best, levels_.back());
  return best;
}

std::vector<Overlap> Climber::measure(const Party& party, std::span<const Pose> poses,
                                      const std::vector<Rotation>& turns, const Level& level) {
  const int each = static_cast<int>(poses.size() / party.particles.size());
  Shots shots;
  for (const Pose& pose : poses) {
    const int member = shots.count() / each;
    shots.shots.push_back(
        shot_of(party.particles[member].ctf, pose, static_cast<int>(party.first) + member, model_.lattice));
    for (const Rotation& turn : turns) shots.planes.push_back(plane_of(turn * pose.rotation, model_.lattice));
  }
  return engine_.overlap(model_, party.images, shots, level.points);
}

void Climber::step(const Party& party, std::span<Pose> poses, const Level& level) {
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
  const std::vector<Overlap> overlaps = measure(party, poses, turns, level);
  auto overlap = overlaps.begin();
  for (Pose& pose : poses) {
    Shifted here = best_shift(*overlap++, level.radius);
    Vector3 turn{};
    for (const int axis : axes) {
      const Shifted before = best_shift(*overlap++, level.radius);
      const Shifted after = best_shift(*overlap++, level.radius);
      const double top = vertex(before.score, here.score, after.score);
      turn[axis] = top * stride;
      here.phase_x += top * (after.phase_x - before.phase_x) / 2;
      here.phase_y += top * (after.phase_y - before.phase_y) / 2;
    }
    move(pose, Rotation::about(turn), here, model_.lattice.box);
    pose.score = static_cast<float>(here.score);
  }
}

}  // namespace traygrid::cryoem
