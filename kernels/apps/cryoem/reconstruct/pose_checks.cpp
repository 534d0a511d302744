#include "kernels/apps/cryoem/reconstruct/pose_checks.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/workshop.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t least_judged = 20;

// A sample of the particles, in a box that is as wide but has few pixels.
Dataset coarse_sample_of(const Dataset& dataset) {
  constexpr std::size_t sampled_images = 600;
  constexpr int side = 24;
  return binned({dataset.box, dataset.stacks, sample_of(dataset.particles, sampled_images),
                 dataset.preparation, dataset.aberrations},
                side);
}

// Makes a map of two thirds of the sample, and returns how well it predicts each of the other images.
std::vector<float> predict(Dataset& sample, const std::vector<Rotation>& symmetry, const Shells& weights,
                           Workshop& shop) {
  Engine& engine = shop.engine();
  const Box& box = sample.box;
  const int radius = box.nyquist() - 2;
  const std::span<Particle> particles = sample.particles;
  const std::size_t known = particles.size() * 2 / 3;
  Spectra sums = allocate_sums(engine, Lattice::padded(box.size, radius, true));
  shop.add_images(sample, particles.first(known), radius, disc_points(radius, Shells(radius + 1, 1)),
                  symmetry, nullptr, sums);
  const Spectra model = model_of_map(engine, Sums(sums).solve(engine), box.size, radius);
  std::vector<float> scores;
  shop.for_each_chunk(
      sample, particles.subspan(known), radius,
      [&](std::span<Particle> chunk, const Array& /*pixels*/, const Spectra& images) {
        for (const Overlap& overlap : engine.overlap(model, images, shots_of(chunk, model.lattice, {{}}),
                                                     disc_points(radius, weights))) {
          const float norm = std::sqrt(overlap.model_power) * std::sqrt(overlap.image_power);
          scores.push_back(norm > 0 ? overlap.cross / norm : 0);
        }
      });
  return scores;
}

bool does_symmetry_harm(const Dataset& dataset, const std::vector<Rotation>& symmetry, const Files& inputs) {
  constexpr double least_loss_share = 0.1;
  constexpr double least_standard_errors = 5;
  if (symmetry.size() == 1 || dataset.particles.size() < least_judged) return false;
  Dataset sample = coarse_sample_of(dataset);
  const Shells weights = whitening_weights(sample, inputs);
  Workshop shop(make_cpu_engine(1), inputs);
  const std::vector<float> without = predict(sample, {{}}, weights, shop);
  std::vector<float> losses = predict(sample, symmetry, weights, shop);
  std::ranges::transform(without, losses, losses.begin(), std::minus());
  const Statistics loss = Statistics::of(losses);
  return loss.mean > least_loss_share * Statistics::of(without).mean &&
         loss.mean * std::sqrt(loss.count) > least_standard_errors * loss.standard_deviation();
}

}  // namespace

void check_views_differ(const std::string& name, std::span<const Particle> particles) {
  constexpr double least_degrees = 6.3;
  const Vector3 first = particles[0].pose.rotation.row(2);
  const auto differs = [&](const Particle& particle) {
    return dot(particle.pose.rotation.row(2), first) < std::cos(to_radians(least_degrees));
  };
  if (particles.size() < least_judged || std::ranges::any_of(particles, differs)) return;
  throw bad_input(
      "all views in {} lie within {}° of the first: give the angles in degrees, not radians, or have "
      "'refine' find them",
      name, least_degrees);
}

// A true symmetry only adds images to the map, so the map can only predict other images better.
void check_poses_suit_symmetry(const Dataset& dataset, const Params& params, const Files& inputs) {
  if (is_set(params, "no-symmetry-check") || !does_symmetry_harm(dataset, read_symmetry(params), inputs))
    return;
  throw bad_input(
      "the images at their poses in {} do not have the symmetry {} on RELION's axes: correct --symmetry, "
      "have 'refine' find poses for it, or give --no-symmetry-check to impose it all the same",
      text_param(params, "particles"), text_param(params, "symmetry"));
}

}  // namespace traygrid::cryoem
