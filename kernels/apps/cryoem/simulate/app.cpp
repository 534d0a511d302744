// One round, with a pack for each stack.
#include <numeric>

#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/simulate/experiment.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

// A device keeps this from pack to pack.
struct Microscope {
  Microscope(const tg::Pack& pack, std::span<const tg::Shared<Map>> maps)
      : experiment(pack.params(), pack.inputs()),
        engine(make_engine(device_of(pack), experiment.box().size)) {
    for (const tg::Shared<Map>& stored : maps) {
      const Map map = pack.load(stored);
      if (specimen.models.empty())
        specimen.mass = static_cast<float>(std::reduce(map.begin(), map.end(), 0.0));
      specimen.models.push_back(
          model_of_map(*engine, map, experiment.box().size, experiment.box().nyquist()));
    }
    noise = experiment.noise_for(*engine, specimen);
  }

  Experiment experiment;
  std::unique_ptr<Engine> engine;
  Specimen specimen;
  float noise = 0;
};

struct Expose {
  int stack = 0;
  std::vector<tg::Shared<Map>> maps;

  struct Result {
    std::vector<float> images;
    Statistics statistics;
  };

  Result compute(tg::Pack& pack) const {
    const auto& [experiment, engine, specimen, noise] = pack.kept([&] { return Microscope(pack, maps); });
    Result result{experiment.images_of(*engine, specimen, stack, noise)};
    result.statistics = Statistics::of(result.images);
    return result;
  }
};

struct WriteProject {
  std::vector<tg::Shared<Map>> maps;

  tg::Next next(tg::Plan& plan, const tg::Results<Expose>& stacks) const {
    const Experiment experiment(plan.params(), plan.inputs());
    const Box& box = experiment.box();
    experiment.write_star(plan.outputs(), "star");
    plan.add_output("particles.star", "star");
    for (std::size_t state = 0; state < maps.size(); ++state)
      publish_map(plan, {state == 0 ? "true_map.mrc" : fmt::format("state{}.mrc", state + 1)}, maps[state],
                  box);
    preview_images(plan, plan.load(stacks.at(0, &Expose::Result::images)), box);
    for (int stack = 0; stack < experiment.stacks(); ++stack) {
      const Statistics statistics = plan.load(stacks.at(stack, &Expose::Result::statistics));
      const Shape shape{static_cast<int>(statistics.count / static_cast<double>(box.pixels())), box.size,
                        box.size};
      const std::string name = Experiment::stack_name(stack);
      plan.write_output(name, mrc_stack_envelope(shape, box.pixel_angstroms, statistics).header);
      plan.add_output(name, stacks.at(stack, &Expose::Result::images));
    }
    return plan.done();
  }
};

struct Simulate {
  static tg::Description describe() {
    return {
        .name = "simulate",
        .version = 3,
        .summary = "Make a RELION project of noisy cryo-EM particle images, with their true poses and map",
        .example =
            "traygrid run simulate --out project\n"
            "traygrid run simulate --map emd_1234.map --box 128 --particles 10000 --snr 0.05 --out project",
        .options =
            {{.name = "map",
              .type = TG_FILE,
              .placeholder = "MAP",
              .help = "the map to take pictures of; by default a made-up molecule"},
             tg::integer("particles", {1, 2'000'000}, "how many images to make", 2000),
             tg::integer("box", {smallest_box, largest_box},
                         "their width in pixels; by default the map's, or 64"),
             tg::number("pixel", "ANGSTROM", {0.1, 100},
                        "their pixel; by default such that the box is as wide as the map's, or 288 Å"),
             tg::number("snr", "RATIO", {1e-4, 1e12}, "the variance of the signal over that of the noise",
                        0.1),
             tg::number("ice", "SHARE", {0, 1},
                        "how much of that variance is ice, which passes through the CTF", 0),
             tg::number("junk", "SHARE", {0, 1}, "how many of the images show lumps of ice, or nothing", 0),
             tg::integer(
                 "states", {1, 3},
                 "the second lacks a fifth of the molecule, and in the third that part has swung aside", 1),
             tg::number("max-shift", "PX", {},
                        "how far particles lie from the centre; by default a twentieth of the box"),
             tg::integer("per-stack", {}, "images in each file; by default 100"),
             {.name = "symmetry",
              .placeholder = "GROUP",
              .help = "the made-up molecule's point group",
              .fallback = "C1"},
             tg::integer("seed", {0, UINT32_MAX}, "another gives another molecule, poses and noise", 1)},
        .tolerance = 1e-3};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    [[maybe_unused]] const Experiment checked(step.params(), step.inputs());
    return step.file_names("map");
  }

  static tg::Next begin(tg::Plan& plan) {
    const Experiment experiment(plan.params(), plan.inputs());
    const Box& box = experiment.box();
    const std::size_t image_bytes = box.pixels() * sizeof(float);
    plan.need_memory(volume_work_bytes(box.size, box.nyquist()) / 2 * plan.option<int>("states") +
                     2 * image_bytes * experiment.stack_images());
    plan.expect_output(experiment.particles() * image_bytes);
    std::vector<tg::Shared<Map>> maps;
    for (const Map& map : experiment.maps()) maps.push_back(plan.share(map));
    std::vector<Expose> stacks(experiment.stacks());
    for (int stack = 0; stack < experiment.stacks(); ++stack) stacks[stack] = {stack, maps};
    return plan.map(std::move(stacks)).then(WriteProject{maps});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Simulate)
