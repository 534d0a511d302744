#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/postprocess/publishing.hpp"
#include "kernels/apps/cryoem/refine/refinement.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

Box read_box(const tg::Step& step) {
  const std::array names{step.option("half1"), step.option("half2")};
  Box box = box_of_map(step.inputs(), names[0]);
  const Box other = box_of_map(step.inputs(), names[1]);
  constexpr double same_pixel_ratio = 0.003;
  if (other.size != box.size ||
      std::abs(other.pixel_angstroms - box.pixel_angstroms) > same_pixel_ratio * box.pixel_angstroms) {
    throw bad_input(
        "{} has {} pixels of {:.4g} Å and {} has {} of {:.4g} Å: give the two halves of one refinement",
        names[0], box.size, box.pixel_angstroms, names[1], other.size, other.pixel_angstroms);
  }
  if (box.size < smallest_box)
    throw bad_input("{} has a box of {}, and the least is {}", names[0], box.size, smallest_box);
  for (const std::string& name : names) {
    if (const auto labels = read_mrc_labels(*step.inputs().open(name));
        std::ranges::count(labels, unearned_label) > 0)
      throw bad_input(
          "{} is from images that earned no resolution in refine, and the halves would only echo its "
          "reference",
          name);
  }
  if (step.has_option("pixel")) box.pixel_angstroms = step.option<double>("pixel");
  if (box.pixel_angstroms == 0) throw bad_input("{} gives no pixel size: give --pixel", names[0]);
  return box;
}

// A mask that has the halves' box is theirs, whatever its header says.
Map read_own(const tg::Step& step, const std::string& option, const Box& box) {
  const std::string name = step.option(option);
  const bool fits = box_of_map(step.inputs(), name).size == box.size;
  return read_map(step.inputs(), name, box, fits ? std::optional(box.pixel_angstroms) : std::nullopt);
}

Map read_mask(tg::Plan& plan, const Box& box) {
  constexpr float overshoot = 0.3F;  // Resampling gives a sharp edge so much.
  const std::string name = plan.option("mask");
  Map mask = read_own(plan, "mask", box);
  if (const auto [least, most] = std::ranges::minmax(mask);
      least < -overshoot || most > 1 + overshoot || most <= 0)
    throw bad_input(
        "{} has values from {:.3g} to {:.3g}, but a mask has them from 0 to 1: leave --mask out, and one is "
        "made",
        name, least, most);
  if (box_of_map(plan.inputs(), name).size != box.size)
    plan.warn(fit_map(plan.inputs(), name, box, std::nullopt).warning);
  for (float& voxel : mask) voxel = std::clamp(voxel, 0.0F, 1.0F);
  return mask;
}

Dataset read_views(const tg::Step& step) {
  ParticleFile file = read_particle_file(step.inputs(), step.option("particles"));
  if (!file.has_angles)
    throw bad_input("{} has no angles to plot: give the refinement's own STAR file",
                    step.option("particles"));
  return std::move(file.dataset);
}

struct PublishSharpened {
  Box box;

  tg::Next next(tg::Plan& plan, const tg::Results<Sharpen>& results) const {
    publish_sharpened(plan, box, results);
    if (plan.has_option("particles")) {
      plan.write_output("views.svg",
                        directions_svg(count_views(read_views(plan).particles),
                                       "Particles seen from each direction, as a multiple of the mean", "×"));
    }
    return plan.done();
  }
};

struct Postprocess {
  static tg::Description describe() {
    return {
        .name = "postprocess",
        .summary =
            "Mask and sharpen a cryo-EM map, and measure its resolution: whole, by place and by direction",
        .example =
            "traygrid run postprocess refined/half1.mrc refined/half2.mrc --particles refined/refined.star "
            "--out final",
        .options = {tg::file_argument("half1", "HALF1", "the unfiltered map of one half"),
                    tg::file_argument("half2", "HALF2", "and that of the other"),
                    {.name = "mask",
                     .type = TG_FILE,
                     .placeholder = "MAP",
                     .help = "values from 0 to 1; by default it is made from the map"},
                    tg::flag("no-mask-check",
                             "keep a mask that is so tight or sharp that it sets the resolution"),
                    {.name = "particles",
                     .type = TG_FILE,
                     .placeholder = "STAR",
                     .help = "the refined particles, for a plot of their views"},
                    tg::number("bfactor", "B", {-2000, 2000},
                               "in Å², and negative to sharpen; by default it is fitted from 10 Å on"),
                    tg::number("pixel", "ANGSTROM", {0.01, 1000},
                               "the true pixel size, where the maps state none or a wrong one")},
        .tolerance = 0.05};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    const Box box = read_box(step);
    std::vector<std::string> files = step.has_option("particles")
                                         ? files_of(step.option("particles"), read_views(step))
                                         : std::vector<std::string>();
    files.insert(files.end(), {step.option("half1"), step.option("half2")});
    if (step.has_option("mask"))
      fit_map(step.inputs(), files.emplace_back(step.option("mask")), box, std::nullopt);
    return files;
  }

  static tg::Next begin(tg::Plan& plan) {
    constexpr std::uint64_t maps_in_memory = 20;
    constexpr std::uint64_t maps_written = 3;
    const Box box = read_box(plan);
    const std::array halves{read_own(plan, "half1", box), read_own(plan, "half2", box)};
    if (halves[0] == halves[1])
      throw bad_input("{} and {} are the same map, which would agree at any resolution: give both halves",
                      plan.option("half1"), plan.option("half2"));
    Sharpen stage{box, {plan.share(halves[0]), plan.share(halves[1])}};
    if (plan.has_option("mask")) stage.mask = plan.share(read_mask(plan, box));
    plan.need_memory(maps_in_memory * box.voxels() * sizeof(float));
    plan.expect_output(maps_written * box.voxels() * sizeof(float));
    return plan.map(std::vector{stage}).then(PublishSharpened{box});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Postprocess)
