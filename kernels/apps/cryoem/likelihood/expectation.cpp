#include "kernels/apps/cryoem/likelihood/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace traygrid::cryoem {
namespace {

using Kind = Scope::Kind;

constexpr float scale_deviation = 0.2F;
constexpr int views_matched = 32;
constexpr int rough_views = 16;
constexpr double lump_cycles = 5.5;  // Across the particle's diameter.
constexpr double lever_share =
    0.45;  // A turn moves the particle's mass as it does a point at this share of its radius.
constexpr double steps_apart = 1.5;  // Nearer poses of the grid lie on one hill.
constexpr double near_degrees = 10;
constexpr float least_probability = 0.02F;  // Of those of its image: a guess below this is not summed.
constexpr double least_particle = 0.01;     // Even if all images look like junk, there is a map.

// Before the climb, a likelihood is still far from its summit's.
constexpr Pruning before_climbing{.least = 3, .most = 12, .margin = 10, .margin_share = 0.1};
constexpr Pruning while_climbing{.most = 8, .margin = 7, .margin_share = 0.01, .apart_degrees = 3};
constexpr Pruning summits{.most = 8, .margin = 5, .apart_degrees = 3};

SearchGrid grid_of(const Scope& scope, int box) {
  return scope.tries_all_views() ? SearchGrid::of(box, scope.angle_step_degrees, scope.max_shift * box)
                                 : SearchGrid{};
}

std::vector<Pose> views_of(const Scope& scope, const Lattice& model, const std::vector<Rotation>& symmetry) {
  const std::vector<Rotation> views =
      model.solid ? spread_views(scope.angle_step_degrees, symmetry) : std::vector<Rotation>(1);
  std::vector<Pose> poses;
  for (const int number : scope.classes) {
    for (const Rotation& view : views)
      poses.push_back({.rotation = view * scope.grid_turn, .reference = number});
  }
  return poses;
}

// A lump need not match the reference even in its coarse shape. This is what its likelihood gains if the
// residual there counts as noise of any strength.
double log_gain_of_more_noise(double misfit, int points) {
  return misfit > points ? misfit - points - points * std::log(misfit / points) : 0;
}

double log_sum(double one, double other) {
  return std::max(one, other) + std::log1p(std::exp(-std::abs(one - other)));
}

}  // namespace

int Scope::model_radius(int box) const { return std::max(radius, grid_of(*this, box).rings + 1); }

int lump_radius(const SearchOptions& options) {
  return static_cast<int>(std::ceil(lump_cycles / (2 * options.particle_radius)));
}

int noise_stride_for(std::size_t particles) {
  constexpr std::size_t wanted = 500;
  return static_cast<int>(particles / wanted) | 1;  // An even one might meet only one half.
}

Expectation::Expectation(Engine& engine, const Spectra& model, const Scope& scope, const Beliefs& beliefs,
                         const SearchOptions& options)
    : engine_(engine), model_(model), scope_(scope), beliefs_(beliefs), options_(options) {
  if (scope.kind == Kind::none) return;
  const int box = model.lattice.box;
  const Priors priors{beliefs.knows_scale ? scale_deviation : 0,
                      static_cast<float>(beliefs.origin_deviation * box)};
  climber_.emplace(engine, model, beliefs.noise, scope.radius, priors);
  if (beliefs.junk_share > 0)
    coarse_.emplace(engine, model, beliefs.noise, std::min(lump_radius(options), scope.radius), priors);
  if (!scope.tries_all_views()) return;
  Noise within = beliefs.noise;
  std::fill(within.weights.begin() + scope.radius, within.weights.end(), 0.0F);
  grid_ = grid_of(scope, box);
  matcher_.emplace(engine, grid_, model, views_of(scope, model.lattice, options.symmetry), within,
                   options.precision);
}

std::vector<Guess> Expectation::weigh(std::span<Particle> chunk, const Array& pixels, const Spectra& images,
                                      Tally& tally) {
  const auto count = static_cast<int>(chunk.size());
  tally.images += count;
  std::vector<Guess> weighed;
  std::vector<int> particles;  // The images that are no junk.
  if (!climber_) {
    for (int image = 0; image < count; ++image) {
      chunk[image].pose.reference = 0;
      weighed.push_back({image, chunk[image].pose});
      particles.push_back(image);
    }
    tally_noise(chunk, std::move(particles), images, tally);
    return weighed;
  }
  const std::vector<Pose> matches =
      matcher_ ? matcher_->match(chunk, pixels, scope_.kind == Kind::rough ? rough_views : views_matched)
               : std::vector<Pose>();
  std::vector<Guess> hills = search_in_parties(engine_, count, [&](int first, int end) {
    return find_hills({images, chunk}, matches, first, end);
  });
  std::vector<Guess> lumps;
  if (coarse_) {
    for_each_image(hills, [&](std::span<Guess> own) { lumps.push_back(own[0]); });
    coarse_->weigh({images, chunk}, lumps);
  }
  for_each_image(hills, [&](std::span<Guess> own) {
    const int image = own[0].image;
    const double particle = share_out(own, coarse_ ? &lumps[image] : nullptr, tally);
    tally_pose(own, chunk[image].pose, particle, tally);
    std::ranges::copy_if(own, std::back_inserter(weighed), [&](const Guess& each) {
      return each.pose.probability >= least_probability * particle;
    });
    Guess& junk = weighed.emplace_back(own[0]);
    junk.pose.reference = junk_class;
    junk.pose.scale = 1;
    junk.pose.probability = static_cast<float>(1 - particle);
    chunk[image].pose = own[0].pose;
    if (particle >= 0.5) particles.push_back(image);
    if (particle < scope_.junk_below) chunk[image].pose = junk.pose;
  });
  tally_noise(chunk, std::move(particles), images, tally);
  return weighed;
}

// Each image's guesses come in falling order of likelihood.
std::vector<Guess> Expectation::find_hills(const Climber::Chunk& chunk, std::span<const Pose> matches,
                                           int first, int end) const {
  const std::size_t each = matches.size() / chunk.particles.size();
  std::vector<Guess> guesses;
  for (int image = first; image < end; ++image) {
    for (const Pose& pose : matches.subspan(image * each, each)) guesses.push_back({image, pose});
    if (!scope_.has_poses) continue;
    for (const int number : scope_.classes)
      guesses.emplace_back(Guess{image, chunk.particles[image].pose}).pose.reference = number;
  }
  climber_->weigh(chunk, guesses);
  if (scope_.kind == Kind::rough) {
    Pruning{.most = each, .margin = summits.margin}.apply(guesses);
    return guesses;
  }
  Pruning starts = before_climbing;
  starts.apart_degrees = steps_apart * scope_.angle_step_degrees;
  starts.apply(guesses);
  if (!matcher_ && scope_.classes.size() == 1) climber_->look_around(chunk, guesses);
  climber_->climb(chunk, guesses, matcher_ ? grid_.rings : scope_.radius, while_climbing);
  summits.apply(guesses);
  return guesses;
}

// In squared pixels.
double Expectation::origin_variance(const Guess& guess) const {
  return 1 / (guess.precision + std::pow(beliefs_.origin_deviation * model_.lattice.box, -2));
}

double Expectation::log_volume(const Guess& guess) const {
  constexpr double circle = 2 * std::numbers::pi;
  const double box = model_.lattice.box;
  const double of_origins = origin_variance(guess) / std::pow(beliefs_.origin_deviation * box, 2);
  const double lever = lever_share * options_.particle_radius * box;
  const double radians = std::sqrt(circle / (guess.precision * lever * lever + 1 / circle));
  const double of_turns =
      model_.lattice.solid
          ? std::pow(radians, 3) * static_cast<double>(options_.symmetry.size()) / (2 * circle * circle)
          : radians / circle;
  return std::log(of_origins * std::min(of_turns, 1.0));
}

// Sets the guesses' probabilities, and returns their sum.
double Expectation::share_out(std::span<Guess> own, const Guess* coarse, Tally& tally) const {
  const double best = own[0].log_likelihood;
  double total = 0;
  for (const Guess& guess : own) total += std::exp(guess.log_likelihood - best);
  const double evidence =
      best + std::log(total / static_cast<double>(scope_.classes.size())) + log_volume(own[0]);
  double particle = 1;
  if (coarse != nullptr) {
    const double as_junk = log_sum(0, coarse->log_likelihood + log_volume(*coarse) +
                                          log_gain_of_more_noise(coarse->misfit, coarse_->points())) +
                           std::log(beliefs_.junk_share / 2);
    const double as_particle = evidence + std::log(1 - beliefs_.junk_share);
    particle = std::max(std::exp(as_particle - log_sum(as_particle, as_junk)), least_particle);
  }
  tally.log_evidence += log_sum(0, evidence);
  for (Guess& guess : own) {
    guess.pose.probability = static_cast<float>(particle * std::exp(guess.log_likelihood - best) / total);
    if (!beliefs_.knows_scale) guess.pose.scale = 1;
  }
  return particle;
}

void Expectation::tally_pose(std::span<const Guess> own, const Pose& last, double particle,
                             Tally& tally) const {
  const auto is_near = [&](const Pose& pose) {
    return degrees_between(pose.rotation, own[0].pose.rotation, options_.symmetry) < near_degrees;
  };
  tally.particles += particle;
  if (!is_near(last)) tally.jumped += particle;
  for (const Guess& guess : own) {
    const Pose& pose = guess.pose;
    const double square =
        (pose.origin_x * pose.origin_x + pose.origin_y * pose.origin_y) / 2 + origin_variance(guess);
    tally.origin_squares += pose.probability * square / std::pow(model_.lattice.box, 2);
    if (is_near(pose)) tally.certain += pose.probability;
  }
}

// The residual is the image less its slice, which ends where the search does.
void Expectation::tally_noise(std::span<const Particle> chunk, std::vector<int> sample, const Spectra& images,
                              Tally& tally) const {
  const Lattice& lattice = images.lattice;
  tally.shells.resize(lattice.reach + 1);
  std::erase_if(sample, [&](int image) { return chunk[image].row % scope_.noise_stride != 0; });
  if (sample.empty()) return;

  const Points searched = climber_ ? disc_points(scope_.radius, Shells(scope_.radius + 1, 1)) : Points();
  std::vector<std::complex<float>> slices(sample.size() * searched.count());
  if (climber_) {
    Shots shots;
    for (const int image : sample) {
      shots.shots.push_back(shot_of(chunk[image].ctf, chunk[image].pose, image, model_.lattice));
      shots.planes.push_back(plane_of(chunk[image].pose.rotation, model_.lattice));
    }
    const auto values = engine_.allocate_raw(slices.size() * spectrum_floats);
    engine_.project(model_, shots, searched, *values);
    values->read(0, floats_of(std::span(slices)));
  }
  const Points all = disc_points(lattice.reach, Shells(lattice.reach + 1, 1));
  std::vector<std::complex<float>> residual(lattice.layer_points());
  const auto at = [&](const Points& points, int i) -> std::complex<float>& {
    return residual[(static_cast<int>(points.y[i]) + lattice.reach) * lattice.columns() +
                    static_cast<int>(points.x[i])];
  };
  for (auto slice = slices.begin(); const int image : sample) {
    const Particle& particle = chunk[image];
    images.array->read(image * residual.size() * spectrum_floats, floats_of(std::span(residual)));
    for (int i = 0; i < searched.count(); ++i, ++slice) {
      if (beliefs_.knows_scale) at(searched, i) -= particle.pose.scale * *slice;
    }
    for (int i = 0; i < all.count(); ++i) {
      const float ctf = particle.ctf.at(all.x[i], all.y[i]);
      const int shell = shell_of(static_cast<int>(all.x[i] * all.x[i] + all.y[i] * all.y[i]));
      tally.shells[shell].add(ctf * ctf, std::norm(at(all, i)));
    }
  }
}

Shots shots_of(std::span<const Guess> guesses, std::span<const Particle> chunk, const Lattice& sums,
               const std::vector<Rotation>& symmetry) {
  Shots shots;
  for (const Guess& guess : guesses) {
    const auto& [image, pose] = std::tie(guess.image, guess.pose);
    Shot& shot = shots.shots.emplace_back(shot_of(chunk[image].ctf, pose, image, sums));
    shot.weight = pose.probability;
    shot.scale = pose.scale;
    for (const Rotation& element : symmetry) shots.planes.push_back(plane_of(pose.rotation * element, sums));
  }
  return shots;
}

Points summed_points(int radius, const Noise& noise) {
  return disc_points(radius, Noise{Shells(radius + 1, 1), noise.ice});
}

}  // namespace traygrid::cryoem
