#include "kernels/cryoem/reconstruct/iterative.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <utility>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/maps/sums.hpp"
#include "kernels/cryoem/shares.hpp"

namespace traygrid::cryoem {
namespace {

constexpr double sirt_relaxation = 1.8;  // Below 2, any step converges.
constexpr double art_relaxation = 1.2;
constexpr int most_blocks = 10;
constexpr int least_block_images = 12;
constexpr double diverging_ratio = 1.05;

struct Progress {
  double relaxation = 0;
  double first_power = 0;  // For each image, before any step.
  double power = 0;        // Of this iteration's steps so far.
  std::int64_t shares = 0;
  Repairs repairs;  // Those of the first iteration, which has seen each image once.
};

class Iteration {
 public:
  Iteration(const Dataset& dataset, const Iterations& iterations, const PlanContext& context)
      : dataset_(dataset),
        iterations_(iterations),
        context_(context),
        images_(static_cast<int>(dataset.particles.size())),
        blocks_(iterations.in_blocks ? std::clamp(images_ / least_block_images, 1, most_blocks) : 1),
        steps_done_(context.round - 1) {}

  Plan plan() {
    if (steps_done_ == 0) {
      progress_.relaxation = iterations_.in_blocks ? art_relaxation : sirt_relaxation;
      write_values(context_.outputs, "weights", row_weights(dataset_));
    } else {
      take_step();
    }
    write_values(context_.outputs, "map", map_);
    Plan plan = steps_done_ == iterations_.count * blocks_ ? plan_outputs() : plan_corrections();
    plan.figures = {{"iteration", residuals_.size()}, {"iterations", iterations_.count}};
    if (!residuals_.empty()) plan.figures["residual"] = residuals_.back();
    if (steps_done_ == blocks_) progress_.repairs.report(plan);
    return plan;
  }

 private:
  void take_step() {
    progress_ = read_value<Progress>(context_.made, "progress");
    residuals_ = read_values<double>(context_.made, "residuals");
    map_ = read_values<float>(context_.made, "map");
    map_.resize(dataset_.box.voxels());

    const int block = (steps_done_ - 1) % blocks_;
    const int block_images = (images_ - block + blocks_ - 1) / blocks_;
    const double rays = static_cast<double>(block_images * iterations_.symmetry_order) * dataset_.box.size;
    const auto step = static_cast<float>(progress_.relaxation / rays);
    for (int share = 0; share < progress_.shares; ++share) {
      std::ranges::transform(map_, read_values<float>(context_.made, of_share("correction", share)),
                             map_.begin(),
                             [&](float voxel, float correction) { return voxel + step * correction; });
      progress_.power += read_value<float>(context_.made, of_share("residual", share));
    }
    if (steps_done_ <= blocks_)
      progress_.repairs.add(Repairs::gather(static_cast<int>(progress_.shares), context_.made));
    if (steps_done_ == 1) progress_.first_power = progress_.power / block_images;
    if (block == blocks_ - 1) end_iteration();
  }

  // Views and CTFs that are all alike can outgrow the bound that the step rests on.
  void end_iteration() {
    const double power = std::exchange(progress_.power, 0) / images_;
    const double residual = power > 0 ? std::sqrt(power / progress_.first_power) : 0;
    if (!residuals_.empty() && residual > diverging_ratio * residuals_.back()) progress_.relaxation /= 2;
    residuals_.push_back(residual);
  }

  Plan plan_corrections() {
    const Box& box = dataset_.box;
    const Sharing sharing{.result_bytes = box.voxels() * sizeof(float),
                          .files = {"map", "weights"},
                          .blocks = blocks_,
                          .block = steps_done_ % blocks_};
    Plan plan{.packs = share_out(dataset_, sharing, context_),
              .pack_memory_bytes = volume_work_bytes(box.size, box.nyquist()),
              .keep = {"particles", "map", "weights", "progress", "residuals"}};
    progress_.shares = std::ssize(plan.packs);
    write_value(context_.outputs, "progress", progress_);
    write_values(context_.outputs, "residuals", residuals_);
    return plan;
  }

  Plan plan_outputs() const {
    std::string table = "iteration,residual\n";
    for (std::size_t i = 0; i < residuals_.size(); ++i)
      table += fmt::format("{},{:.6g}\n", i + 1, residuals_[i]);
    return {.outputs = {publish_map("map.mrc", "map", map_, dataset_.box, context_.outputs),
                        preview_map(map_, dataset_.box, context_.outputs),
                        publish_text("residuals.csv", table, context_.outputs)}};
  }

  const Dataset& dataset_;
  const Iterations& iterations_;
  const PlanContext& context_;
  int images_;
  int blocks_;
  int steps_done_;
  Progress progress_;
  std::vector<double> residuals_;
  Map map_;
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

Plan plan_iteration(const Dataset& dataset, const Iterations& iterations, const PlanContext& context) {
  return Iteration(dataset, iterations, context).plan();
}

void compute_correction(Workshop& shop, Dataset& share, const std::vector<Rotation>& symmetry,
                        const PackContext& context) {
  const int number = *Assignment(context.instructions).share;
  const Correction correction = correct(shop, share, read_values<float>(context.made, "map"),
                                        read_values<float>(context.made, "weights"), symmetry);
  shop.feed().repairs_of(share.particles).save(number, context.outputs);
  write_values(context.outputs, of_share("correction", number), correction.map);
  write_value(context.outputs, of_share("residual", number), static_cast<float>(correction.residual));
}

}  // namespace traygrid::cryoem
