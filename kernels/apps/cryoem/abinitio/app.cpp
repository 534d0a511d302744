// The best seed's map is refined on independent halves, which gives every image a pose, and then classified.
#include "kernels/apps/cryoem/abinitio/seeds.hpp"
#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

struct RefineFirstMap {
  SearchOptions options;
  tg::Shared<Dataset> particles;

  tg::Next next(tg::Plan& plan, const tg::Results<Descend>& descents) const {
    return classify_maps(plan, plan.load(particles), {choose_seed(plan, options, descents)}, true);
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
             tg::integer(
                 "classes", {1, most_map_classes},
                 "how many maps, of which the last takes the junk if there are several and there is any", 1),
             seeds_option(), seed_option(), class_resolution_option()}),
        .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) { return check_map_classes(step); }

  static tg::Next begin(tg::Plan& plan) {
    constexpr std::size_t most_sampled = 10'000;
    const Dataset whole = prepare_refinement_input(plan).dataset;
    const SearchOptions options = SearchOptions::of(plan.params(), whole.box);
    const Dataset sample = binned({whole.box, whole.stacks, sample_of(whole.particles, most_sampled),
                                   whole.preparation, whole.aberrations},
                                  least_box(whole.box.size, descent_radius(options, whole.box) + 2));
    const Descend stage{.options = options,
                        .sample = plan.share(sample),
                        .weights = plan.share(whitening_weights(sample, plan.inputs()))};
    const Sharing sharing{
        cost_of_images(sample.stored_box(sample.particles[0]), sample.particles.size(), reading_seconds, 0)};
    const auto bin = [&](tg::Span span) { return BinImages{share_of(sample, sharing, {{span}})}; };
    return plan.map(std::ssize(sample.particles), sharing.cost, bin)
        .then(DescendFromEachSeed{stage, {options, plan.share(whole)}});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::AbInitio)
