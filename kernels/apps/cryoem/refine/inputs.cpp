#include "kernels/apps/cryoem/refine/inputs.hpp"

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/options.hpp"
#include "kernels/apps/cryoem/particles/half_sets.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/apps/cryoem/refine/parcels.hpp"
#include "kernels/apps/cryoem/refine/schedule.hpp"

namespace traygrid::cryoem {
namespace {

bool has_both_halves(const Dataset& dataset) {
  const auto in_first = std::ranges::count(dataset.particles, 0, &Particle::half);
  return in_first > 0 && in_first < std::ssize(dataset.particles);
}

}  // namespace

tg::Description describe_refine() {
  return {
      .name = "refine",
      .version = 2,
      .summary =
          "Find the poses of cryo-EM particle images and their 3D map, by projection matching on two halves",
      .example =
          "traygrid run refine Extract/job007/particles.star --reference start.mrc --out refined\n"
          "traygrid run refine particles.star --reference start.mrc --lowpass 30 --symmetry D2 "
          "--diameter 200 --out refined",
      .options = with_preparation_options(
          {tg::file_argument("particles", "PARTICLES",
                             "a STAR or .cs file, or a stack of images; poses in it are ignored, and "
                             "rlnRandomSubset is kept"),
           {.name = "reference",
            .type = TG_FILE,
            .flags = TG_REQUIRED,
            .placeholder = "MAP",
            .help = "the map to start from"},
           tg::number("lowpass", "ANGSTROM", {},
                      "the resolution that the reference is first filtered to; by default 40, or a sixth of "
                      "a smaller box"),
           tg::integer("iterations", {1, 200}, "by default, until the resolution stops improving"),
           symmetry_option(),
           tg::number("diameter", "ANGSTROM", {},
                      "the particle's; the references are cleared outside it. By default the box"),
           {.name = "mask",
            .type = TG_FILE,
            .placeholder = "MAP",
            .help = "values from 0 to 1 to multiply the references by"},
           tg::number("angle-step", "DEG", {2, 30},
                      "the finest spacing of the searches over all views, which come before the local ones; "
                      "by default 7.5"),
           max_shift_option(),
           precision_option(),
           reference_pixel_option(),
           symmetry_check_option(),
           tg::flag("no-regrouping",
                    "take the halves from rlnRandomSubset, or else by turns, even where that parts copies"),
           tg::flag("no-resolution-check", "write the maps even if the images earn no resolution")}),
      .tolerance = refinement_tolerance};
}

std::vector<std::string> maps_of(const Params& params) {
  std::vector<std::string> maps{text_param(params, "reference")};
  if (const auto mask = find_param<std::string>(params, "mask")) maps.push_back(*mask);
  return maps;
}

ParticleFile read_refinement_input(const Params& params, const Files& inputs) {
  const std::string name = text_param(params, "particles");
  ParticleFile file = read_particles(params, inputs);
  Dataset& dataset = file.dataset;
  if (!has_both_halves(dataset)) {
    throw bad_input(
        "{} has no particle for half {}: a refinement needs two halves, so give all particles, or take "
        "the column rlnRandomSubset out",
        name, 2 - dataset.particles[0].half);
  }
  for (const std::string& map : maps_of(params)) {
    const ReferenceFit fit = fit_map(inputs, map, dataset.box, read_reference_pixel(params));
    if (!fit.warning.empty()) file.warnings.push_back(fit.warning);
  }
  [[maybe_unused]] const RefineOptions checked(params, dataset.box);
  for (Particle& particle : dataset.particles) particle.pose = {};
  return file;
}

ParticleFile prepare_refinement_input(const Params& params, const Files& inputs) {
  ParticleFile file = read_refinement_input(params, inputs);
  if (!is_set(params, "no-regrouping")) separate_halves(file, inputs);
  if (!has_both_halves(file.dataset)) {
    throw bad_input(
        "all rows of {} are copies of one particle or segments of one tube, so no two halves are "
        "independent: "
        "give more particles, or --no-regrouping",
        text_param(params, "particles"));
  }
  survey_images(file, Use::search, params, inputs);
  return file;
}

}  // namespace traygrid::cryoem
