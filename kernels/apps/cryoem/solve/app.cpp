// Each step of the workflow is the sequel of the one before, so they stand here from the last to the first.
#include "common/base/error.hpp"
#include "kernels/apps/cryoem/classify/consensus.hpp"
#include "kernels/apps/cryoem/refine/inputs.hpp"
#include "kernels/apps/cryoem/solve/report.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

enum class Step : std::uint8_t { class2d = 1, first_map, class3d, refine, postprocess };

// What every step hands on.
struct Progress {
  ClassOptions options;  // Of the 3D classes.
  tg::Shared<Dataset> particles;
  std::vector<tg::Shared<std::string>> sections{};

  Progress with(tg::Plan& plan, const std::string& section, Step next) const {
    Progress more = *this;
    more.sections.push_back(plan.share(section));
    plan.report("step", static_cast<int>(next));
    return more;
  }
};

struct AfterSharpening {
  Progress progress;
  tg::Shared<Dataset> refined;

  tg::Next next(tg::Plan& plan, const tg::Results<Sharpen>& results) const {
    const Dataset dataset = plan.load(refined);
    const Sharpened sharpened = publish_sharpened(plan, dataset.box, results);
    plan.write_output(
        "report.html",
        report::result(sharpened, dataset.box, publish_views(plan, dataset.particles),
                       dataset.particles.size(), plan.load(progress.particles).particles.size()));
    for (const auto& section : progress.sections) plan.add_output("report.html", section);
    plan.write_output("report.html", report::ending());
    return plan.done();
  }
};

struct AfterRefinement {
  Progress progress;

  tg::Next after(tg::Plan& plan, const Refinement& refinement, const Dataset& dataset) const {
    publish_particles(plan, "refined.star", dataset, {.half = true, .probability = true});
    if (!refinement.is_earned()) return plan.done();
    return plan_sharpening(plan, {dataset.box, {refinement.outcome.half1, refinement.outcome.half2}})
        .then(AfterSharpening{progress.with(plan, report::refinement(refinement.chart()), Step::postprocess),
                              plan.share(dataset)});
  }
};

// The classes' poses were fitted to maps that both halves share. So the refinement goes on from those of the
// consensus.
struct AfterMapClasses {
  Progress progress;
  tg::Shared<Dataset> consensus;

  tg::Next after(tg::Plan& plan, const Classification& classification, const Dataset& sorted) const {
    const Dataset whole = plan.load(progress.particles);
    const std::vector<PublishedClass> classes =
        publish_classes(plan, "class3d/", classification, sorted, whole);
    Dataset dataset =
        with_poses_of(plan.load(consensus), with_poses_of(without_junk(sorted, classes), whole));
    if (!has_both_halves(dataset))
      throw bad_input(
          "the 3D classes leave too few particles to refine: check that the images show particles, or give "
          "more");
    plan.report("junk", whole.particles.size() - dataset.particles.size());
    RefineOptions options = RefineOptions::of(plan.params(), whole.box);
    options.starts_from_poses = true;
    return iterate(plan, dataset, Refinement::begin(plan, dataset, options, {}, Refinement::Purpose::result),
                   AfterRefinement{progress.with(plan, report::map_classes(classes), Step::refine)});
  }
};

struct AfterConsensus {
  Progress progress;

  tg::Next after(tg::Plan& plan, const Refinement& consensus, const Dataset& dataset) const {
    return iterate(plan, dataset, classify_consensus(plan, dataset, consensus, progress.options),
                   AfterMapClasses{progress, plan.share(dataset)});
  }
};

struct AfterFirstMap {
  Progress progress;

  tg::Next after(tg::Plan& plan, const FirstMap& first) const {
    const Dataset whole = plan.load(progress.particles);
    Dataset dataset = binned(whole, progress.options.box(whole.box));
    return iterate(plan, dataset, begin_consensus(plan, dataset, whole.box, {first.map}),
                   AfterConsensus{progress.with(plan, report::first_map(first), Step::class3d)});
  }
};

struct AfterImageClasses {
  Progress progress;

  tg::Next after(tg::Plan& plan, const Classification& classification, const Dataset& sorted) const {
    constexpr std::size_t most_for_each_kept = 5;
    const Dataset whole = plan.load(progress.particles);
    const std::vector<PublishedClass> classes =
        publish_classes(plan, "class2d/", classification, sorted, whole);
    const Dataset kept = with_poses_of(without_junk(sorted, classes), whole);
    const bool uses_all = kept.particles.size() * most_for_each_kept < whole.particles.size();
    return find_first_map(
        plan, uses_all ? whole : kept, progress.options.search, "abinitio/",
        AfterFirstMap{progress.with(plan, report::image_classes(classes, uses_all), Step::first_map)});
  }
};

ClassOptions read_options(const Params& params, const Dataset& dataset) {
  constexpr int iterations = 12;
  ClassOptions options = ClassOptions::of(params, dataset);
  options.iterations = iterations;
  options.reports_progress = false;
  return options;
}

struct Solve {
  static tg::Description describe() {
    return {
        .name = "solve",
        .summary = "Go from cryo-EM particle images to a sharpened map and a report, with no reference",
        .example =
            "traygrid run solve Extract/job007/particles.star --out solved\n"
            "traygrid run solve particles.star --symmetry D2 --diameter 200 --out solved",
        .options = with_refinement_options(
            {particles_option(),
             classes_option(most_map_classes,
                            "of the 3D classification, of which the last takes the junk if there is any", 3),
             seeds_option(), seed_option()}),
        .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    const Dataset dataset = read_refinement_input(step).dataset;
    read_options(step.params(), dataset);
    return refinement_files(step, dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    const Dataset whole = prepare_refinement_input(plan).dataset;
    const ClassOptions options = read_options(plan.params(), whole);
    ClassOptions of_images = options;
    of_images.search.symmetry = {{}};
    of_images.classes = usual_image_classes(whole.particles.size());
    plan.report("step", static_cast<int>(Step::class2d));
    plan.report("steps", static_cast<int>(Step::postprocess));
    Dataset dataset = binned(whole, options.box(whole.box));
    return iterate(plan, dataset, Classification::of_images(plan, dataset, of_images),
                   AfterImageClasses{{options, plan.share(whole)}});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Solve)
