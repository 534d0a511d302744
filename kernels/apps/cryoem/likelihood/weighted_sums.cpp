#include "kernels/apps/cryoem/likelihood/weighted_sums.hpp"

namespace traygrid::cryoem {

std::vector<Sums::Layers> weigh_and_sum(Workshop& shop, const Weighing& weighing,
                                        std::span<Particle> particles, Tally& tally) {
  const Scope& scope = weighing.scope;
  const int box = weighing.dataset.box.size;
  Engine& engine = shop.engine();
  const Spectra model = scope.kind == Scope::Kind::none
                            ? Spectra{}
                            : model_of(shop, weighing.references, box, scope.model_radius(box));
  Expectation expectation(engine, model, scope, weighing.beliefs, weighing.options);
  const Points points = summed_points(weighing.radius, weighing.beliefs.noise);

  const auto weigh = [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
    std::vector<Guess> guesses = expectation.weigh(chunk, pixels, images, tally);
    for (Guess& guess : guesses) guess.pose.reference = weighing.destination(chunk[guess.image], guess);
    std::erase_if(guesses, [](const Guess& each) { return each.pose.reference == junk_class; });
    return guesses;
  };
  std::vector<std::vector<Guess>> by_chunk;  // The later slabs, if there are any, need them again.
  const Spectra sums = sum_volume(engine, weighing.lattice, [&](Spectra& slab) {
    std::size_t next = 0;
    shop.for_each_chunk(weighing.dataset, particles, weighing.radius,
                        [&](std::span<Particle> chunk, const Array& pixels, const Spectra& images) {
                          if (slab.first_layer == 0) by_chunk.push_back(weigh(chunk, pixels, images));
                          const Shots shots =
                              shots_of(by_chunk[next++], chunk, slab.lattice, weighing.options.symmetry);
                          if (shots.count() > 0) engine.back_project(nullptr, images, shots, points, slab);
                        });
  });
  std::vector<Sums::Layers> classes(weighing.lattice.classes);
  for (int number = 0; number < weighing.lattice.classes; ++number)
    classes[number] = Sums(sums, engine.sizes().searchers, number).layers();
  return classes;
}

tg::Cost cost_of_weighing(const Dataset& dataset, const Scope& scope, const SearchOptions& options,
                          bool solid, int summed_radius, std::uint64_t result_bytes) {
  constexpr double matching_seconds = 1.5e-3;  // Against all views of one map, at the usual step.
  constexpr double usual_step_degrees = 7.5;
  constexpr double usual_views = 730;
  const auto pixels_within = [](int radius) { return 4.0 * radius * radius; };
  const auto order = static_cast<double>(options.symmetry.size());
  const auto classes = static_cast<double>(scope.classes.size());
  const Box stored = dataset.stored_box(dataset.particles[0]);
  const auto pixels = static_cast<double>(stored.pixels());
  double seconds = reading_seconds * pixels + summing_seconds * order * pixels_within(summed_radius);
  if (scope.kind != Scope::Kind::none)
    seconds += searching_seconds / 3 * pixels_within(scope.radius) *
               (scope.tries_all_views() || classes > 1 ? 2 : 1);
  if (scope.tries_all_views()) {
    const double fineness = usual_step_degrees / scope.angle_step_degrees;
    seconds +=
        matching_seconds * classes * fineness * (solid ? fineness * fineness / order : 1 / usual_views);
  }
  return cost_of_images(stored, dataset.particles.size(), seconds / pixels, result_bytes);
}

}  // namespace traygrid::cryoem
