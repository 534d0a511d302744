#include "kernels/apps/cryoem/reconstruct/iterative.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double sirt_relaxation = 1.8;  // Below 2, any step converges.
constexpr double art_relaxation = 1.2;
constexpr int most_blocks = 10;
constexpr int least_block_images = 12;
constexpr double diverging_ratio = 1.05;

// Before the first step there is no map.
Map load_map(const tg::Step& step, const tg::Shared<Map>& map) { return map ? step.load(map) : Map(); }

struct Correct {
  Share share;
  tg::Shared<Map> map;
  tg::Shared<Shells> weights;

  struct Result {
    Map sum;
    float residual = 0;
    Repairs repairs;
  };

  std::vector<FileExtent> reads() const { return share.extents; }

  Result compute(tg::Pack& pack) const {
    Dataset dataset = share.dataset;
    Workshop& shop = Workshop::of(pack, dataset.box);
    Correction correction =
        correct(shop, dataset, load_map(pack, map), pack.load(weights), read_symmetry(pack.params()));
    return {std::move(correction.map), static_cast<float>(correction.residual),
            shop.feed().repairs_of(dataset.particles)};
  }
};

struct TakeStep {
  tg::Shared<Map> map;
  float length = 0;

  struct Result {
    Map map;
  };

  static std::vector<FileExtent> reads() { return {}; }

  Result compute(tg::Pack& pack, Map correction) const {
    for (float& voxel : correction) voxel *= length;
    tg::add(correction, load_map(pack, map));
    return {std::move(correction)};
  }
};

struct Descent {
  tg::Shared<Dataset> particles;
  Iterations iterations;
  int images = 0;
  int blocks = 1;
  double relaxation = 0;
  tg::Shared<Shells> weights;
  tg::Shared<Map> map;
  int steps_done = 0;
  double first_power = 0;  // An image has so much before any step.
  double power = 0;        // This iteration's steps have found so much.
  std::vector<double> residuals;
  Repairs repairs;  // The first iteration sees each image once, and counts them.

  tg::Next next(tg::Plan& plan, const tg::Results<Correct>& shares, const tg::Results<TakeStep>& step) {
    map = step.only(&TakeStep::Result::map);
    power += plan.sum(shares.each(&Correct::Result::residual));
    if (steps_done == 0) first_power = power / block_images();
    if (steps_done < blocks) tg::add(repairs, plan.sum(shares.each(&Correct::Result::repairs)));
    if (++steps_done == blocks) repairs.report(plan);
    if (steps_done % blocks == 0) end_iteration(plan);
    const Dataset dataset = plan.load(particles);
    return steps_done == iterations.count * blocks ? publish(plan, dataset.box) : plan_step(plan, dataset);
  }

  // Gives the number in the block of the step that is under way, or is being planned.
  int block_images() const { return (images - steps_done % blocks + blocks - 1) / blocks; }

  tg::Next plan_step(tg::Plan& plan, const Dataset& dataset) const {
    const Box& box = dataset.box;
    const double seconds_a_pixel =
        (reading_seconds + summing_seconds * static_cast<double>(1 + iterations.symmetry_order)) / blocks;
    tg::Cost cost = cost_of_images(box, images, seconds_a_pixel, box.voxels() * sizeof(float));
    cost.seconds_each = (clearing_seconds + 2 * transforming_seconds) * static_cast<double>(box.voxels());
    cost.shared_bytes = cost.bytes_each;
    cost.rounds = iterations.count * blocks;
    const Sharing sharing{cost, {}, blocks, steps_done % blocks};
    const double rays = static_cast<double>(block_images() * iterations.symmetry_order) * box.size;
    plan.need_memory(volume_work_bytes(box.size, box.nyquist()));
    return map_shares<Correct>(plan, dataset, sharing, map, weights)
        .reduce(TakeStep{map, static_cast<float>(relaxation / rays)})
        .then(*this);
  }

  // Views and CTFs that are all alike can outgrow the bound that the step rests on.
  void end_iteration(tg::Plan& plan) {
    const double of_image = std::exchange(power, 0) / images;
    const double residual = of_image > 0 ? std::sqrt(of_image / first_power) : 0;
    if (!residuals.empty() && residual > diverging_ratio * residuals.back()) relaxation /= 2;
    residuals.push_back(residual);
    plan.report("iteration", residuals.size());
    plan.report("residual", residual);
  }

  tg::Next publish(tg::Plan& plan, const Box& box) const {
    std::string table = "iteration,residual\n";
    for (std::size_t i = 0; i < residuals.size(); ++i)
      table += fmt::format("{},{:.6g}\n", i + 1, residuals[i]);
    plan.write_output("residuals.csv", table);
    plan.write_output("residuals.svg",
                      tg::Chart{"Residual, as a share of the images", "Iteration", "", {{residuals}}});
    preview_map(plan, publish_map(plan, {"map.mrc"}, map, box), box);
    return plan.done();
  }
};

}  // namespace

// They include the 2 / box² that makes a sum over half a spectrum equal the sum over the pixels.
Shells row_weights(const Dataset& dataset) {
  constexpr std::size_t sampled_images = 1000;
  constexpr float least_square = 0.01;
  const std::vector<Particle> sample = sample_of(dataset.particles, sampled_images);
  Shells weights;
  for (int shell = 0; shell <= dataset.box.nyquist(); ++shell) {
    float sum = 0;
    for (const Particle& particle : sample) sum += particle.ctf.mean_square(static_cast<float>(shell));
    const float mean = std::max(sum / static_cast<float>(sample.size()), least_square);
    weights.push_back(2 / (mean * static_cast<float>(dataset.box.pixels())));
  }
  return weights;
}

Correction correct(Workshop& shop, Dataset& dataset, const Map& map, const Shells& weights,
                   const std::vector<Rotation>& symmetry) {
  Engine& engine = shop.engine();
  const Box& box = dataset.box;
  const Lattice lattice = Lattice::padded(box.size, box.nyquist(), true);
  // A large map's pages take as long to get as a GPU takes to compute.
  auto blank = std::async(engine.threads() > 1 ? std::launch::async : std::launch::deferred,
                          [&] { return Map(box.voxels()); });
  Spectra model = map.empty() ? Spectra{} : model_of_map(engine, map, box.size, box.nyquist());
  const Points points = disc_points(box.nyquist(), weights);
  Correction correction;
  const Spectra sums = sum_volume(engine, lattice, [&](Spectra& slab) {
    correction.residual = shop.add_images(dataset, dataset.particles, box.nyquist(), points, symmetry,
                                          map.empty() ? nullptr : &model, slab);
  });
  model = {};
  const auto voxels = engine.for_volumes().allocate_raw(box.voxels());
  Transforms(engine.for_volumes()).backward(sums, sum_floats, 1, *voxels);
  correction.map = blank.get();
  voxels->read(0, correction.map);
  keep_sphere(correction.map, box.size, box.nyquist() + 1, engine.threads());
  return correction;
}

tg::Next begin_iterations(tg::Plan& plan, const Dataset& dataset, const Iterations& iterations) {
  const auto images = static_cast<int>(dataset.particles.size());
  plan.report("iteration", 0);
  plan.report("iterations", iterations.count);
  const Descent descent{
      .particles = plan.share(dataset),
      .iterations = iterations,
      .images = images,
      .blocks = iterations.in_blocks ? std::clamp(images / least_block_images, 1, most_blocks) : 1,
      .relaxation = iterations.in_blocks ? art_relaxation : sirt_relaxation,
      .weights = plan.share(row_weights(dataset))};
  return descent.plan_step(plan, dataset);
}

}  // namespace traygrid::cryoem
