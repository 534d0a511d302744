
#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/apps/cryoem/likelihood/iterating.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

struct PublishAverages {
  tg::Shared<Dataset> whole;

  tg::Next after(tg::Plan& plan, const Classification& classification, const Dataset& sorted) const {
    classification.repairs.report(plan);
    publish_classes(plan, classification, sorted, plan.load(whole));
    return plan.done();
  }
};

ClassOptions read_options(const tg::Step& step, const Dataset& dataset) {
  const std::size_t count = dataset.particles.size();
  return ClassOptions::of(step.params(), dataset, usual_image_classes(count));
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
                 classes_option(500,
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
    const Dataset& whole = file.dataset;
    const ClassOptions options = read_options(plan, whole);
    plan.warn(file.warnings);
    plan.report("particles", whole.particles.size());
    Dataset dataset = binned(whole, options.box(whole.box));
    return iterate(plan, dataset, Classification::of_images(plan, dataset, options),
                   PublishAverages{plan.share(whole)});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Class2d)
