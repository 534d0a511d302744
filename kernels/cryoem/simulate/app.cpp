// One round of packs that each make whole stacks.
#include <algorithm>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/apps.hpp"
#include "kernels/cryoem/maps/map_file.hpp"
#include "kernels/cryoem/maps/sums.hpp"
#include "kernels/cryoem/options.hpp"
#include "kernels/cryoem/simulate/experiment.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t pack_bytes = 256 << 20;

std::vector<Option> simulate_options() {
  using enum Option::Type;
  const auto option = [](const char* name, Option::Type type, const char* placeholder, const char* help,
                         std::optional<Value> fallback = {}) {
    return Option{.name = name,
                  .type = type,
                  .placeholder = placeholder,
                  .help = help,
                  .fallback = std::move(fallback)};
  };
  return {option("map", file, "MAP", "the map to take pictures of; by default a made-up molecule"),
          option("particles", integer, "N", "how many images to make", 2000.0),
          option("box", integer, "PX", "their width; by default the map's, or 64"),
          option("pixel", number, "ANGSTROM",
                 "their pixel; by default such that the box is as wide as the map's, or 288 Å"),
          option("snr", number, "RATIO", "the variance of the signal over that of the noise", 0.1),
          option("max-shift", number, "PX",
                 "how far particles lie from the centre; by default a twentieth of the box"),
          option("per-stack", integer, "N", "images in each file; by default 100"),
          option("symmetry", text, "GROUP", "the made-up molecule's point group", std::string("C1")),
          option("seed", integer, "N", "another gives another molecule, poses and noise", 1.0)};
}

Plan plan_stacks(const Experiment& experiment, const PlanContext& context) {
  const Box& box = experiment.box();
  write_values(context.outputs, "map", experiment.map());
  const std::size_t stack_bytes = experiment.stack_images() * box.pixels() * sizeof(float);
  const int for_each_worker = (experiment.stacks() - 1) / std::max(context.pool.workers, 1) + 1;
  const int stacks_each = std::clamp(static_cast<int>(pack_bytes / stack_bytes), 1, for_each_worker);
  Plan plan{.pack_memory_bytes = volume_work_bytes(box.size, box.nyquist()) / 2 + 2 * stack_bytes,
            .keep = {"map"},
            .output_bytes = experiment.particles() * box.pixels() * sizeof(float)};
  for (const Range stacks : split({0, experiment.stacks()}, stacks_each)) {
    plan.packs.push_back(
        {{{"first", static_cast<double>(stacks.first)}, {"end", static_cast<double>(stacks.end)}}, {"map"}});
  }
  return plan;
}

Plan plan_outputs(const Experiment& experiment, const PlanContext& context) {
  const Box& box = experiment.box();
  experiment.write_star(context.outputs, "particles.star");
  Plan plan{
      .outputs = {
          {"particles.star", {"particles.star"}},
          publish_map("true_map.mrc", "map", read_values<float>(context.made, "map"), box, context.outputs),
          preview_images(read_values<float>(context.made, Experiment::stack_name(0)), box, context.outputs)}};
  for (int stack = 0; stack < experiment.stacks(); ++stack) {
    const std::string name = Experiment::stack_name(stack);
    plan.outputs.push_back({name, {header_of(name), name}});
  }
  return plan;
}

class SimulateApp final : public App {
 public:
  AppDescription describe() const override {
    return {
        .name = "simulate",
        .summary = "Make a RELION project of noisy cryo-EM particle images, with their true poses and map",
        .examples =
            {"traygrid run simulate --out project",
             "traygrid run simulate --map emd_1234.map --box 128 --particles 10000 --snr 0.05 --out project"},
        .options = simulate_options()};
  }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    [[maybe_unused]] const Experiment checked(params, inputs);
    const auto map = find_param<std::string>(params, "map");
    return map ? std::vector{*map} : std::vector<std::string>();
  }

  Plan plan(const PlanContext& context) override {
    const Experiment experiment(context.params, context.inputs);
    return context.round == 1 ? plan_stacks(experiment, context) : plan_outputs(experiment, context);
  }

  void compute(const PackContext& context) override {
    const Experiment experiment(context.params, context.inputs);
    const Box& box = experiment.box();
    if (!engine_) {
      engine_ = make_engine(context.device, box.size);
      model_ = model_of_map(*engine_, read_values<float>(context.made, "map"), box.size, box.nyquist());
      noise_ = experiment.noise_for(*engine_, model_);
    }
    const auto bound = [&](const char* name) {
      return static_cast<int>(*find_param<double>(context.instructions, name));
    };
    for (int stack = bound("first"); stack < bound("end"); ++stack) {
      const std::vector<float> images = experiment.images_of(*engine_, model_, stack, noise_);
      const std::string name = Experiment::stack_name(stack);
      write_values(context.outputs, name, images);
      publish_stack(name, name, images, box, context.outputs);
    }
  }

  // A header follows from its images.
  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    return name.ends_with(header_of("")) ? one.size() == other.size()
                                         : floats_agree(one, other, {.norm = 1e-3});
  }

 private:
  std::unique_ptr<Engine> engine_;
  Spectra model_;
  float noise_ = 0;
};

}  // namespace

std::unique_ptr<App> make_simulate_app() { return std::make_unique<SimulateApp>(); }

}  // namespace traygrid::cryoem
