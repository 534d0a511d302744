#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/likelihood/iterating.hpp"
#include "kernels/apps/cryoem/reconstruct/pose_checks.hpp"
#include "kernels/apps/cryoem/refine/inputs.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

struct PublishPoses {
  static tg::Next after(tg::Plan& plan, const Refinement& refinement, const Dataset& dataset) {
    refinement.repairs.report(plan);
    publish_particles(plan, "refined.star", dataset, {.half = true, .probability = true});
    return plan.done();
  }
};

tg::Next refine_to_the_end(tg::Plan& plan, Dataset& dataset, const RefineOptions& options,
                           const RefinementStart& start) {
  return iterate(plan, dataset, Refinement::begin(plan, dataset, options, start, Refinement::Purpose::result),
                 PublishPoses());
}

// Poses that were all fitted to one map have its noise in both halves, which would pass for resolution. So
// they only make the map that a search of all views begins from.
struct BeginFromTheirMap {
  RefineOptions options;

  tg::Next after(tg::Plan& plan, const Refinement& summed, Dataset dataset) const {
    const RefinementStart start{
        Spectrum::of_map(*make_cpu_engine(1), plan.load(summed.map), dataset.box.size),
        summed.mask ? plan.load(summed.mask) : Map()};
    for (Particle& particle : dataset.particles) particle.pose = {};
    return refine_to_the_end(plan, dataset, options, start);
  }
};

struct Refine {
  static tg::Description describe() {
    return {.name = "refine",
            .version = 3,
            .summary =
                "Find the poses of cryo-EM particle images and their 3D map, by likelihood on two "
                "independent halves",
            .example =
                "traygrid run refine Extract/job007/particles.star --reference start.mrc --out refined\n"
                "traygrid run refine Refine3D/job012/run_data.star --from-poses --symmetry D2 --out refined",
            .options = with_refinement_options(
                {particles_option(), reference_option(),
                 tg::flag("from-poses",
                          "start from the file's poses, in place of a reference, and search only near them"),
                 low_pass_option(),
                 tg::integer("iterations", {1, 200}, "by default, until the resolution stops improving"),
                 mask_option(),
                 tg::number("angle-step", "DEG", {2, 30},
                            "the finest spacing of the searches over all views, which come before the local "
                            "ones; by default 7.5"),
                 reference_pixel_option(), symmetry_check_option()}),
            .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    if (step.has_option("reference") == step.option<bool>("from-poses"))
      throw bad_input(
          "refine needs either --reference MAP or --from-poses; 'solve' starts from the particles alone");
    return refinement_files(step, read_refinement_input(step).dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    ParticleFile file = prepare_refinement_input(plan);
    Dataset& dataset = file.dataset;
    RefineOptions options = RefineOptions::of(plan.params(), dataset.box);
    if (plan.has_option("angle-step")) options.angle_step_degrees = plan.option<double>("angle-step");
    if (plan.has_option("iterations"))
      plan.report("iterations", options.iterations.emplace(plan.option<int>("iterations")));
    const RefinementStart start = read_refinement_start(plan, dataset);
    if (start.map) return refine_to_the_end(plan, dataset, options, start);

    check_views_differ(plan.option("particles"), dataset.particles);
    check_poses_suit_symmetry(dataset, plan.params(), plan.inputs());
    RefineOptions from_poses = options;
    from_poses.starts_from_poses = true;
    if (std::ranges::all_of(file.provenance, &Provenance::has_half))
      return refine_to_the_end(plan, dataset, from_poses, start);
    plan.warn(
        "the file has no rlnRandomSubset, so its poses were not found in independent halves: they gave the "
        "first map, and all views were searched from that");
    from_poses.iterations = 1;
    return iterate(plan, dataset,
                   Refinement::begin(plan, dataset, from_poses, start, Refinement::Purpose::preparation),
                   BeginFromTheirMap{options});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Refine)
