// Each step of the workflow is a job of another app. The state says which is awaited, and has a function for
// each that takes its results and starts the next.
#include <algorithm>
#include <filesystem>

#include "kernels/apps/cryoem/abinitio/seeds.hpp"
#include "kernels/apps/cryoem/classify/classes.hpp"
#include "kernels/apps/cryoem/preparation/survey.hpp"
#include "kernels/apps/cryoem/solve/report.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/kit/built_in_children.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::cryoem {
namespace {

enum class Step : std::uint8_t { class2d = 1, abinitio, class3d, refine, postprocess, select2d, select3d };

constexpr double sorting_iterations = 12;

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

struct Workflow {
  std::size_t particles = 0;
  bool is_black = false;
  Step awaited = Step::class2d;
  std::size_t junk = 0;
  std::vector<std::string> warnings{};
  std::vector<tg::Shared<std::string>> sections{};  // Of the report.
  tg::Shared<std::string> first_map{};

  tg::Next next(tg::Plan& plan, const ChildResults& results) {
    if (awaited == Step::class2d) return after_image_classes(plan, results);
    if (awaited == Step::select2d) return seek_first_map(plan, results.file("selected.star"));
    if (awaited == Step::abinitio) return after_first_map(plan, results);
    if (awaited == Step::class3d) return after_map_classes(plan, results);
    if (awaited == Step::select3d) return after_dropping_junk(plan, results);
    return awaited == Step::refine ? after_refinement(plan, results) : after_sharpening(plan, results);
  }

  // The selections are too brief to count as steps for the user.
  tg::Next run(tg::Plan& plan, Step step, const ChildJob& job) {
    awaited = step;
    if (step <= Step::postprocess) plan.report("step", static_cast<int>(step));
    return run_child(plan, job, *this);
  }

  tg::Next after_image_classes(tg::Plan& plan, const ChildResults& classes) {
    constexpr std::size_t most_for_each_kept = 5;
    const bool uses_all = (particles - report::junk_in(plan, classes)) * most_for_each_kept < particles;
    take(plan, classes, "class2d", "class2d/");
    sections.push_back(plan.share(report::image_classes(plan, classes, uses_all)));
    return uses_all ? seek_first_map(plan, std::nullopt)
                    : run(plan, Step::select2d, selection_from(plan, classes));
  }

  // Whether the images hold more than noise is left to the next step, which has them all.
  tg::Next seek_first_map(tg::Plan& plan, const std::optional<std::string>& selected) {
    ChildJob job = job_of(plan, "abinitio", with_refinement_options({seeds_option(), seed_option()}));
    job.params["no-resolution-check"] = true;
    if (selected) give(plan, job, "particles", *selected);
    return run(plan, Step::abinitio, job);
  }

  tg::Next after_first_map(tg::Plan& plan, const ChildResults& first) {
    take(plan, first, "abinitio", "abinitio/");
    plan.report("seeds_agreeing", first.figures.at("seeds_agreeing"));
    sections.push_back(plan.share(report::first_map(plan, first)));
    first_map = {first.file("map.mrc")};
    ChildJob job = job_of(plan, "class3d", with_refinement_options({{.name = "classes"}}));
    job.params["iterations"] = sorting_iterations;
    return run(plan, Step::class3d, job);
  }

  tg::Next after_map_classes(tg::Plan& plan, const ChildResults& classes) {
    take(plan, classes, "class3d", "class3d/");
    sections.push_back(plan.share(report::map_classes(plan, classes)));
    return run(plan, Step::select3d, selection_from(plan, classes));
  }

  // The classes' poses were fitted to maps that both halves share, so the refinement finds its own.
  tg::Next after_dropping_junk(tg::Plan& plan, const ChildResults& selected) {
    junk = static_cast<std::size_t>(selected.figures.at("dropped"));
    plan.report("junk", junk);
    ChildJob job = job_of(plan, "refine", with_refinement_options({}));
    give(plan, job, "particles", selected.file("selected.star"));
    return run(plan, Step::refine, job);
  }

  tg::Next after_refinement(tg::Plan& plan, const ChildResults& refined) {
    take(plan, refined, "refine", "");
    for (const auto& [name, figure] : refined.figures) plan.report(name, figure);
    plan.report("particles", particles);
    if (!refined.figures.contains("resolution_angstroms")) return plan.done();
    sections.push_back(plan.share(report::refinement(plan, refined)));
    ChildJob job{"postprocess"};
    give(plan, job, "half1", refined.file("half1.mrc"));
    give(plan, job, "half2", refined.file("half2.mrc"));
    give(plan, job, "particles", refined.file("refined.star"));
    return run(plan, Step::postprocess, job);
  }

  tg::Next after_sharpening(tg::Plan& plan, const ChildResults& sharpened) {
    take(plan, sharpened, "postprocess", "");
    for (const auto& [name, figure] : sharpened.figures) plan.report(name, figure);
    plan.write_output("report.html", report::result(plan, sharpened, particles - junk, particles));
    for (const auto& section : sections) plan.add_output("report.html", section);
    plan.write_output("report.html", std::string("</html>\n"));
    return plan.done();
  }

  // The job has those of the user's options that are among `passed`. Some of the images might show another
  // contrast than all do, so it is told which.
  ChildJob job_of(const tg::Plan& plan, std::string app, const std::vector<tg::Option>& passed) const {
    ChildJob child{std::move(app), {{"particles", plan.option("particles")}}};
    for (const tg::Option& option : passed) {
      if (const auto given = plan.params().find(option.name.c_str()); given != plan.params().end())
        child.params.insert(*given);
    }
    child.params["contrast"] = std::string(is_black ? "black" : "white");
    if (first_map) {
      give(plan, child, "reference", first_map.file);
      child.params["no-symmetry-check"] = true;  // It lies on the axes already.
    }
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

struct Solve {
  static tg::Description describe() {
    return {.name = "solve",
            .summary = "Go from cryo-EM particle images to a sharpened map and a report, with no reference",
            .example =
                "traygrid run solve Extract/job007/particles.star --out solved\n"
                "traygrid run solve particles.star --symmetry D2 --diameter 200 --out solved",
            .options = with_refinement_options(
                {particles_option(),
                 tg::integer("classes", {1, most_map_classes},
                             "of the 3D classification, of which the last takes the junk if there is any", 3),
                 seeds_option(), seed_option()}),
            .tolerance = refinement_tolerance};
  }

  static std::vector<std::string> check(const tg::Step& step) { return check_map_classes(step); }

  static tg::Next begin(tg::Plan& plan) {
    ParticleFile file = read_particles(plan.params(), plan.inputs());
    survey_images(file, Use::search, plan.params(), plan.inputs());
    Workflow workflow{file.dataset.particles.size(), file.dataset.preparation.sign < 0};
    workflow.warn(plan, file.warnings, "");
    plan.report("particles", workflow.particles);
    plan.report("steps", static_cast<int>(Step::postprocess));
    ChildJob job = workflow.job_of(
        plan, "class2d",
        with_preparation_options({diameter_option(), max_shift_option(), precision_option()}));
    job.params["iterations"] = sorting_iterations;
    return workflow.run(plan, Step::class2d, job);
  }
};

}  // namespace
}  // namespace traygrid::cryoem

TRAYGRID_PLUGIN(traygrid::cryoem::Solve)
