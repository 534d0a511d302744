#include "kernels/apps/cryoem/abinitio/descent.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/likelihood/half_maps.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"

namespace traygrid::cryoem {
namespace {

constexpr int steps = 110;
// Images with more log-evidence than this guide the map better, and take fewer steps in proportion.
constexpr double faint_evidence = 6;
constexpr double most_haste = 2;
constexpr double first_radius_share = 0.45;  // Of the last.
constexpr double first_batch = 250;
constexpr double last_batch = 400;
constexpr float memory = 0.7F;        // The share of the sums that each of the last steps keeps.
constexpr double rough_share = 0.88;  // So many of the steps shake the map, and the rest settle it.
constexpr double angle_step_degrees = 15;
constexpr int noise_images = 30;  // In each batch.
constexpr std::size_t judged_images = 600;

Rotation random_rotation(Dice& dice) {
  return Rotation::of(
      {dice.between(-180, 180), to_degrees(std::acos(dice.between(-1, 1))), dice.between(-180, 180)});
}

class Descent {
 public:
  Descent(tg::Pack& pack, const Descend& stage)
      : sample_(pack.load(stage.sample)),
        sample_pixels_(pack.join(stage.pixels)),
        shop_(Workshop::of(pack, sample_.box)),
        options_(stage.options),
        last_radius_(descent_radius(options_, sample_.box)),
        lattice_(Lattice::padded(sample_.box.size, last_radius_, true)),
        dice_(stage.seed, 0),
        beliefs_(Beliefs::first(pack.load(stage.weights), options_.max_shift)),
        first_beliefs_(beliefs_) {
    options_.symmetry = {{}};
    options_.precision = Precision::full;  // Tensor cores take longer to set up than a batch does to match.
  }

  Candidate run() {
    for (double progress = 0; progress <= 1;) {
      const double haste = std::clamp(take_step(progress) / faint_evidence, 1.0, most_haste);
      progress += haste / steps;
    }
    std::vector<std::size_t> judged(std::min(judged_images, sample_.particles.size()));
    for (std::size_t i = 0; i < judged.size(); ++i) judged[i] = i * sample_.particles.size() / judged.size();
    Scope scope = scope_at(1, judged.size());
    scope.grid_turn = {};
    Tally tally;
    weigh(judged, scope, first_beliefs_, tally, nullptr);
    return {Reference::of(shop_.host(), map_, sample_.box.size, last_radius_),
            tally.log_evidence / tally.images};
  }

 private:
  // `progress` runs from 0 to 1. Each step turns the grid anew, so that the map cannot cling to it.
  Scope scope_at(double progress, std::size_t images) {
    const double share = std::lerp(first_radius_share, 1.0, progress);
    constexpr double origin_deviations = 1.5;
    constexpr int least_radius = 4;
    return {.kind = progress == 0            ? Scope::Kind::none
                    : progress < rough_share ? Scope::Kind::rough
                                             : Scope::Kind::global,
            .radius = std::max(static_cast<int>(std::lround(share * last_radius_)), least_radius),
            .angle_step_degrees = angle_step_degrees,
            .max_shift = std::min(options_.max_shift, origin_deviations * beliefs_.origin_deviation),
            .noise_stride = static_cast<int>(images / noise_images) | 1,
            .grid_turn = random_rotation(dice_)};
  }

  // Returns the log-evidence of an image.
  double take_step(double progress) {
    const std::size_t count = sample_.particles.size();
    std::vector<std::size_t> batch(
        std::min(static_cast<std::size_t>(std::lerp(first_batch, last_batch, progress)), count));
    for (std::size_t& index : batch)
      index = static_cast<std::size_t>(dice_.between(0, static_cast<double>(count)));
    const Scope scope = scope_at(progress, batch.size());
    Spectra sums = allocate_sums(shop_.engine(), lattice_);
    Tally tally;
    weigh(batch, scope, beliefs_, tally, &sums);

    if (progress < rough_share) sums_.clear();
    for (std::vector<Sums::Sum>& layer : sums_) {
      for (Sums::Sum& sum : layer) sum = {sum.value * memory, sum.weight * memory};
    }
    tg::add(sums_, Sums(sums).layers());
    // Few images measure the noise in a batch, so all batches of one radius do so together.
    if (std::exchange(radius_, scope.radius) != scope.radius) noise_tally_.clear();
    tg::add(noise_tally_, tally.shells);
    tally.shells = noise_tally_;
    beliefs_ = beliefs_.after(tally);
    if (progress < rough_share) beliefs_.junk_share = 0;
    solve(scope.radius);
    return tally.log_evidence / tally.images;
  }

  // Adds the images to `sums`, unless that is null.
  void weigh(std::span<const std::size_t> batch, const Scope& scope, const Beliefs& beliefs, Tally& tally,
             Spectra* sums) {
    Engine& engine = shop_.engine();
    const Box& box = sample_.box;
    std::vector<Particle> chunk;
    std::vector<float> pixels;
    for (const std::size_t index : batch) {
      chunk.emplace_back(sample_.particles[index]).pose = {
          scope.kind == Scope::Kind::none ? random_rotation(dice_) : Rotation()};
      const auto image = std::span(sample_pixels_).subspan(index * box.pixels(), box.pixels());
      pixels.insert(pixels.end(), image.begin(), image.end());
    }
    reserve(engine, pixels_, pixels.size()).write(0, pixels);
    shop_.transforms().forward(*pixels_, static_cast<int>(chunk.size()), images_);
    const Spectra model =
        map_.empty() ? Spectra{} : model_of_map(engine, map_, box.size, scope.model_radius(box.size));
    std::vector<Guess> guesses =
        Expectation(engine, model, scope, beliefs, options_).weigh(chunk, *pixels_, images_, tally);
    if (sums == nullptr) return;
    std::erase_if(guesses, [](const Guess& each) { return each.pose.reference == junk_class; });
    engine.back_project(nullptr, images_, shots_of(guesses, chunk, lattice_, options_.symmetry),
                        summed_points(std::min(scope.radius + 1, last_radius_), beliefs.noise), *sums);
  }

  // A molecule has no negative density, which rules out many a false shape.
  void solve(int radius) {
    constexpr double edge_shells = 1.5;
    Engine& host = shop_.host();
    const int box = sample_.box.size;
    Map map = Spectrum::of_map(host, Sums(lattice_, sums_).solve(host), box)
                  .filtered(low_pass(box, radius - edge_shells))
                  .pixels(host);
    for (float& voxel : map) voxel = std::max(voxel, 0.0F);
    map_ = confined(std::move(map), box, options_.particle_radius, {});
  }

  Dataset sample_;
  std::vector<float> sample_pixels_;
  Workshop& shop_;
  SearchOptions options_;
  int last_radius_;
  Lattice lattice_;
  Dice dice_;
  Beliefs beliefs_;
  Beliefs first_beliefs_;  // These are the same for all seeds, which can thus be compared.
  Sums::Layers sums_;
  int radius_ = 0;
  std::vector<ShellTally> noise_tally_;
  Map map_;
  std::unique_ptr<Array> pixels_;
  Spectra images_{Lattice::plain(sample_.box.size, last_radius_, false)};
};

}  // namespace

int descent_radius(const SearchOptions& options, const Box& box) {
  constexpr double cycles = 12;  // Across the particle's diameter.
  constexpr int most = 23;
  return std::min(
      {static_cast<int>(cycles / std::min(2 * options.particle_radius, 1.0)), most, box.nyquist() - 1});
}

Descend::Result Descend::compute(tg::Pack& pack) const { return {Descent(pack, *this).run()}; }

double likeness(const Reference& one, const Reference& other, const SearchOptions& options) {
  constexpr double views_apart_degrees = 45;
  constexpr double step_degrees = 12;
  constexpr int starts = 3;
  const int radius = one.radius;
  const int box = least_box(largest_box, radius);
  const auto engine = make_cpu_engine(1);
  const Spectrum ours = one.in_box(box);
  Noise noise{Shells(box / 2 + 1)};
  const std::vector<double> powers = ours.cross_power(ours);
  for (int shell = std::min(lump_radius(options), radius / 2) - 1; shell < radius - 1; ++shell)
    noise.weights[shell] = powers[shell] > 0 ? static_cast<float>(1 / powers[shell]) : 0;

  std::vector<Particle> views;
  for (const Rotation& view : spread_views(views_apart_degrees, {{}})) views.push_back({.pose = {view}});
  const auto pixels = upload(
      *engine, project_images(*engine, model_of_map(*engine, ours.pixels(*engine), box, box / 2), views));
  Spectra images{Lattice::plain(box, radius, false)};
  Transforms(*engine).forward(*pixels, static_cast<int>(views.size()), images);
  const Spectra model = model_of_map(*engine, other.in_box(box).pixels(*engine), box, box / 2);
  const SearchGrid grid = SearchGrid::of(box, step_degrees, options.max_shift * box);
  Matcher matcher(*engine, grid, model, poses_of(spread_views(step_degrees, {{}})), noise, Precision::full);
  climb_to_best(*engine, Climber(*engine, model, noise, radius), images, views,
                matcher.match(views, *pixels, starts), grid.rings);
  double sum = 0;
  for (const Particle& view : views) sum += view.pose.score;
  return sum / static_cast<double>(views.size());
}

}  // namespace traygrid::cryoem
