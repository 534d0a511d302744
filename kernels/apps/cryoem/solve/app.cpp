// Each step of the workflow is a job of another app. A struct here takes one's results and starts the next,
// so they stand from the last to the first.
#include <algorithm>
#include <filesystem>

#include "kernels/apps/cryoem/abinitio/seeds.hpp"
#include "kernels/apps/cryoem/classify/class_options.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/apps/cryoem/refine/inputs.hpp"
#include "kernels/apps/cryoem/solve/report.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/kit/built_in_children.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

enum class Step : std::uint8_t { class2d = 1, abinitio, class3d, refine, postprocess };

constexpr double sorting_iterations = 12;

// What every step hands on.
struct Progress {
  std::size_t particles = 0;
  std::size_t junk = 0;
  bool is_black = false;
  std::vector<std::string> warnings{};
  std::vector<tg::Shared<std::string>> sections{};  // Of the report.
  tg::Shared<std::string> first_map{};

  // The job has those of the user's options that are among `passed`. Some of the images might show another
  // contrast than all do, so it is told which.
  ChildJob job(const tg::Plan& plan, std::string app, const std::vector<tg::Option>& passed) const {
    ChildJob child{std::move(app), {{"particles", plan.option("particles")}}};
    for (const tg::Option& option : passed) {
      if (const auto given = plan.params().find(option.name.c_str()); given != plan.params().end())
        child.params.insert(*given);
    }
    child.params["contrast"] = std::string(is_black ? "black" : "white");
    return child;
  }

  // Steps that read the same images warn of the same things, though they count differently.
  void warn(tg::Plan& plan, const std::vector<std::string>& news, const std::string& prefix) {
    for (const std::string& warning : news) {
      std::string wording = warning;
      std::erase_if(wording, [](char letter) { return (letter >= '0' && letter <= '9') || letter == '.'; });
      if (std::ranges::count(warnings, wording) > 0) continue;
      warnings.push_back(std::move(wording));
      plan.warn(prefix + warning);
    }
  }

  // The step's outputs become this job's, in `folder`.
  void take(tg::Plan& plan, const ChildResults& results, const std::string& app, const std::string& folder) {
    for (const std::string& output : results.outputs) {
      if (output != "job.json") plan.add_output(folder + output, results.file(output));
    }
    warn(plan, results.warnings, app + ": ");
  }
};

void begin_step(tg::Plan& plan, Step step) { plan.report("step", static_cast<int>(step)); }

// The file is put beside the user's list of particles, since a list's stacks are looked for from where it
// lies.
void give(const tg::Plan& plan, ChildJob& job, const std::string& option, const std::string& made_file) {
  const auto list = std::filesystem::path(plan.option("particles")).lexically_normal();
  std::string name = made_file;
  std::ranges::replace(name, '/', '-');
  if (!list.has_root_path()) name.insert(0, folder_prefix(list.generic_string()));
  job.params[option] = name;
  job.inputs[name] = made_file;
}

ChildJob selection_from(const tg::Plan& plan, const ChildResults& classes) {
  ChildJob job{"select"};
  give(plan, job, "particles", classes.file("classified.star"));
  return job;
}

// The first map lies on the axes of the symmetry already.
void give_first_map(const tg::Plan& plan, ChildJob& job, const Progress& progress) {
  give(plan, job, "reference", progress.first_map.file);
  job.params["no-symmetry-check"] = true;
}

struct AfterSharpening {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& sharpened) {
    progress.take(plan, sharpened, "postprocess", "");
    for (const auto& [name, figure] : sharpened.figures) plan.report(name, figure);
    plan.write_output("report.html", report::result(plan, sharpened, progress.particles - progress.junk,
                                                    progress.particles));
    for (const auto& section : progress.sections) plan.add_output("report.html", section);
    plan.write_output("report.html", report::ending());
    return plan.done();
  }
};

struct AfterRefinement {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& refined) {
    progress.take(plan, refined, "refine", "");
    for (const auto& [name, figure] : refined.figures) plan.report(name, figure);
    plan.report("particles", progress.particles);
    if (!refined.figures.contains("resolution_angstroms")) return plan.done();
    progress.sections.push_back(plan.share(report::refinement(plan, refined)));
    begin_step(plan, Step::postprocess);
    ChildJob job{"postprocess"};
    give(plan, job, "half1", refined.file("half1.mrc"));
    give(plan, job, "half2", refined.file("half2.mrc"));
    give(plan, job, "particles", refined.file("refined.star"));
    return run_child(plan, job, AfterSharpening{progress});
  }
};

// The classes' poses were fitted to maps that both halves share, so the refinement finds its own.
struct AfterDroppingJunk {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& selected) {
    progress.junk = static_cast<std::size_t>(selected.figures.at("dropped"));
    plan.report("junk", progress.junk);
    begin_step(plan, Step::refine);
    ChildJob job = progress.job(plan, "refine", with_refinement_options({}));
    give(plan, job, "particles", selected.file("selected.star"));
    give_first_map(plan, job, progress);
    return run_child(plan, job, AfterRefinement{progress});
  }
};

struct AfterMapClasses {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& classes) {
    progress.take(plan, classes, "class3d", "class3d/");
    progress.sections.push_back(plan.share(report::map_classes(plan, classes)));
    return run_child(plan, selection_from(plan, classes), AfterDroppingJunk{progress});
  }
};

struct AfterFirstMap {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& first) {
    progress.take(plan, first, "abinitio", "abinitio/");
    plan.report("seeds_agreeing", first.figures.at("seeds_agreeing"));
    progress.sections.push_back(plan.share(report::first_map(plan, first)));
    progress.first_map = {first.file("map.mrc")};
    begin_step(plan, Step::class3d);
    ChildJob job = progress.job(plan, "class3d", with_refinement_options({{.name = "classes"}}));
    job.params["iterations"] = sorting_iterations;
    give_first_map(plan, job, progress);
    return run_child(plan, job, AfterMapClasses{progress});
  }
};

// Whether the images hold more than noise is left to the next step, which has them all.
ChildJob search_for_first_map(tg::Plan& plan, const Progress& progress) {
  begin_step(plan, Step::abinitio);
  ChildJob job = progress.job(plan, "abinitio", with_refinement_options({seeds_option(), seed_option()}));
  job.params["no-resolution-check"] = true;
  return job;
}

struct AfterSettingJunkAside {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& selected) const {
    ChildJob job = search_for_first_map(plan, progress);
    give(plan, job, "particles", selected.file("selected.star"));
    return run_child(plan, job, AfterFirstMap{progress});
  }
};

struct AfterImageClasses {
  Progress progress;

  tg::Next next(tg::Plan& plan, const ChildResults& classes) {
    constexpr std::size_t most_for_each_kept = 5;
    const std::size_t kept = progress.particles - report::junk_in(plan, classes);
    const bool uses_all = kept * most_for_each_kept < progress.particles;
    progress.take(plan, classes, "class2d", "class2d/");
    progress.sections.push_back(plan.share(report::image_classes(plan, classes, uses_all)));
    if (uses_all) return run_child(plan, search_for_first_map(plan, progress), AfterFirstMap{progress});
    return run_child(plan, selection_from(plan, classes), AfterSettingJunkAside{progress});
  }
};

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
    ClassOptions::of(step.params(), dataset);
    return refinement_files(step, dataset);
  }

  static tg::Next begin(tg::Plan& plan) {
    ParticleFile file = read_particles(plan.params(), plan.inputs());
    survey_images(file, Use::search, plan.params(), plan.inputs());
    Progress progress{.particles = file.dataset.particles.size(),
                      .is_black = file.dataset.preparation.sign < 0};
    progress.warn(plan, file.warnings, "");
    plan.report("particles", progress.particles);
    plan.report("steps", static_cast<int>(Step::postprocess));
    begin_step(plan, Step::class2d);
    ChildJob job =
        progress.job(plan, "class2d",
                     with_preparation_options({diameter_option(), max_shift_option(), precision_option()}));
    job.params["iterations"] = sorting_iterations;
    return run_child(plan, job, AfterImageClasses{progress});
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Solve)
