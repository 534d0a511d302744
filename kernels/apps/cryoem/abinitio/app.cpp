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
    publish_classes(plan, classification, sorted, whole);
    publish_map(plan, "map.mrc", map_of_class(plan, classification, 0, whole.box), whole.box);
    return plan.done();
  }
};

struct RefineFirstMap {
  ClassOptions options;
  tg::Shared<Dataset> particles;

  tg::Next next(tg::Plan& plan, const tg::Results<Descend>& descents) const {
    const RefinementStart start{choose_seed(plan, options.search, descents)};
    const Dataset whole = plan.load(particles);
    Dataset dataset = binned(whole, options.box(whole.box));
    return iterate(plan, dataset, begin_consensus(plan, dataset, whole.box, start),
                   ThenClassify<PublishFirstMaps>{options, {particles}});
  }
};

struct DescendFromEachSeed {
  Descend stage;
  RefineFirstMap refining;

  tg::Next next(tg::Plan& plan, const tg::Results<BinImages>& bins) {
    stage.pixels = bins.each(&BinImages::Result::pixels);
    std::vector<Descend> stages(plan.option<int>("seeds"), stage);
    for (auto seed = plan.option<std::uint64_t>("seed"); Descend & each : stages) each.seed = seed++;
    return plan.map(std::move(stages)).then(refining);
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
    const Dataset sample = sample_for_descent(whole, options.search);
    const Descend stage{.options = options.search,
                        .sample = plan.share(sample),
                        .weights = plan.share(whitening_weights(sample, plan.inputs()))};
    return plan_binning(plan, sample).then(DescendFromEachSeed{stage, {options, plan.share(whole)}});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::AbInitio)
