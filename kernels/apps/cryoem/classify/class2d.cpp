#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

ClassOptions read_options(const tg::Step& step, const Dataset& dataset) {
  constexpr int usual_members = 100;
  constexpr int usual_most_classes = 50;
  const int classes = static_cast<int>(dataset.particles.size()) / usual_members;
  return ClassOptions::of(step.params(), dataset, std::clamp(classes, 1, usual_most_classes));
}

struct Class2d {
  static tg::Description describe() {
    return {.name = "class2d",
            .summary = "Sort cryo-EM particle images into 2D classes, with no references, and set junk apart",
            .example =
                "traygrid run class2d Extract/job007/particles.star --classes 50 --out classes\n"
                "traygrid run select classes/classified.star --out selected",
            .options = with_preparation_options(
                {particles_option(),
                 tg::integer("classes", {1, 500},
                             "how many, of which the last takes the junk if there are five or more; by "
                             "default one for each hundred images, up to 50"),
                 class_iterations_option(), class_resolution_option(), diameter_option(), max_shift_option(),
                 precision_option()}),
            .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    const Dataset dataset = read_particles(step.params(), step.inputs()).dataset;
    read_options(step, dataset);
    return files_of(step.option("particles"), dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    ParticleFile file = read_particles(plan.params(), plan.inputs());
    survey_images(file, Use::search, plan.params(), plan.inputs());
    plan.warn(file.warnings);
    plan.report("particles", file.dataset.particles.size());
    return classify_images(plan, file.dataset, read_options(plan, file.dataset));
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Class2d)
