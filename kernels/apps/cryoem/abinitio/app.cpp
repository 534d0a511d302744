// The best seed's map is refined on independent halves, which gives every image a pose, and then classified.
#include "kernels/apps/cryoem/abinitio/seeds.hpp"
#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/apps/cryoem/classify/consensus.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"
#include "kernels/apps/cryoem/refine/inputs.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

struct PublishFirstMaps {
  tg::Shared<Dataset> particles;

  tg::Next after(tg::Plan& plan, const Classification& classification, const Dataset& sorted) const {
    const Dataset whole = plan.load(particles);
    publish_classes(plan, "", classification, sorted, whole);
    publish_map(plan, "map.mrc", map_of_class(plan, classification, 0, whole.box), whole.box);
    return plan.done();
  }
};

struct RefineFirstMap {
  ClassOptions options;
  tg::Shared<Dataset> particles;

  tg::Next after(tg::Plan& plan, const FirstMap& first) const {
    const Dataset whole = plan.load(particles);
    Dataset dataset = binned(whole, options.box(whole.box));
    return iterate(plan, dataset, begin_consensus(plan, dataset, whole.box, {first.map}),
                   ThenClassify<PublishFirstMaps>{options, {particles}});
  }
};

struct AbInitio {
  static tg::Description describe() {
    return {
        .name = "abinitio",
        .summary = "Find a first 3D map, and the poses, from cryo-EM particle images alone",
        .example =
            "traygrid run abinitio selected/selected.star --out first\n"
            "traygrid run abinitio particles.star --classes 3 --symmetry C3 --seeds 8 --out first",
        .options = with_refinement_options(
            {particles_option(),
             classes_option(
                 most_map_classes,
                 "how many maps, of which the last takes the junk if there are several and there is any", 1),
             seeds_option(), seed_option(), class_resolution_option()}),
        .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    const Dataset dataset = read_refinement_input(step).dataset;
    ClassOptions::of(step.params(), dataset);
    return refinement_files(step, dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    const Dataset whole = prepare_refinement_input(plan).dataset;
    const ClassOptions options = ClassOptions::of(plan.params(), whole);
    return find_first_map(plan, whole, options.search, "", RefineFirstMap{options, plan.share(whole)});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::AbInitio)
