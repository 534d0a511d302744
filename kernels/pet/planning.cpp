// The first round sums the sensitivity. After it, a round is either one pack that does many iterations, or
// one step, with a pack for each shard of the events.
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/pet/packs.hpp"
#include "kernels/pet/results.hpp"
#include "kernels/pet/sharing.hpp"
#include "kernels/pet/survey/survey.hpp"

namespace traygrid::pet {
namespace {

// The files that describe the scan, and some others.
std::vector<std::string> scan_files(const Setup& setup, std::vector<std::string> names = {}) {
  names.insert(names.end(), {"setup", "crystals"});
  if (setup.attenuation.is_given()) names.emplace_back("attenuation");
  return names;
}

Plan::Pack pack_of(const Task& task, const Setup& setup) {
  return {task.instructions(), scan_files(setup), std::vector<Plan::Extent>{}};
}

Plan plan_sensitivity(const PlanContext& context) {
  Study study = read_study(context.params, context.inputs);
  survey_scan(context.params, context.inputs, study);
  const Sharing sharing(study.setup, context.pool);
  Plan plan{
      .pack_memory_bytes = sharing.pack_memory_bytes(),
      .keep = scan_files(study.setup, {"task"}),
      .figures = {{"iteration", 0}, {"iterations", study.setup.iterations}, {"blur_mm", study.setup.blur_mm}},
      .warnings = study.warnings,
      .output_bytes = study.setup.grid.voxels() * sizeof(float)};
  Task task{.kind = Task::Kind::sensitivity, .parts = sharing.sensitivity_parts(study.crystals.size())};
  plan.figures.merge(study.figures);
  write_value(context.outputs, "setup", study.setup);
  if (study.setup.attenuation.is_given()) write_values(context.outputs, "attenuation", study.attenuation);
  write_values(context.outputs, "crystals", study.crystals);
  write_value(context.outputs, "task", task);
  for (; task.part < task.parts; ++task.part) plan.packs.push_back(pack_of(task, study.setup));
  return plan;
}

class Planner {
 public:
  explicit Planner(const PlanContext& context)
      : context_(context),
        setup_(read_value<Setup>(context.made, "setup")),
        last_(read_value<Task>(context.made, "task")),
        steps_done_(last_.steps_done) {}

  Plan plan() {
    if (last_.kind == Task::Kind::sensitivity) {
      begin();
    } else {
      sensitivity_ = read_values<float>(context_.made, "sensitivity");
      if (steps_done_ > 0) history_ = read_values<Tally>(context_.made, "history");
      last_.kind == Task::Kind::iterate ? take_iterations() : take_step();
      check_events();
    }
    const bool is_finished = std::ssize(history_) > setup_.iterations;
    Plan plan =
        is_finished ? publish({setup_, image_, sensitivity_, history_}, context_.outputs) : plan_round();
    if (history_.size() > 1) {
      plan.figures["iteration"] = static_cast<double>(history_.size() - 1);
      plan.figures["log_likelihood"] = history_.back().log_likelihood();
    }
    return plan;
  }

 private:
  Image sum_parts(std::string_view name) const {
    Image sum(setup_.grid.voxels());
    for (int part = 0; part < last_.parts; ++part)
      std::ranges::transform(sum, read_values<float>(context_.made, of_part(name, part)), sum.begin(),
                             std::plus());
    return sum;
  }

  void begin() {
    sensitivity_ = sum_parts("sensitivity");
    keep_field_of_view(sensitivity_, setup_, read_values<Crystal>(context_.made, "crystals"));
    if (std::ranges::max(sensitivity_) == 0) {
      throw bad_input("the scanner sees no voxel of the image: {} must be in millimetres, around the origin",
                      crystals_name(context_.params));
    }
    write_values(context_.outputs, "sensitivity", sensitivity_);
    // An image that is much too faint would at first have nearly all events ascribed to randoms.
    const auto even = static_cast<float>(static_cast<double>(setup_.events.records) /
                                         std::accumulate(sensitivity_.begin(), sensitivity_.end(), 0.0));
    for (const float value : sensitivity_) image_.push_back(value > 0 ? even : 0);
  }

  void take_iterations() {
    image_ = read_values<float>(context_.made, of_part("image", 0));
    std::ranges::copy(read_values<Tally>(context_.made, of_part("tallies", 0)), std::back_inserter(history_));
    steps_done_ += last_.iterations * setup_.subsets;
  }

  void take_step() {
    Tally subset;
    Tally all;
    for (int part = 0; part < last_.parts; ++part) {
      const auto tallies = read_values<Tally>(context_.made, of_part("tallies", part));
      subset += tallies.at(0);
      all += tallies.at(1);
    }
    image_ = read_values<float>(context_.made, "image");
    if (steps_done_++ % setup_.subsets == 0) {
      if (setup_.corrects_randoms()) all.randoms = all.fit.rays - expected_counts(image_, sensitivity_);
      history_.push_back(all);
    }
    if (std::ssize(history_) > setup_.iterations) return;
    if (const auto factor = subset_factor(history_.back(), subset)) {
      std::ranges::transform(sum_parts("counts"), gains_of(sensitivity_), image_.begin(),
                             [&](float counts, float gain) { return activity_of(*factor * counts, gain); });
    }
  }

  void check_events() const {
    if (history_.front().fit.rays > 0) return;
    if (history_.front().prompts == 0)
      throw bad_input("{} holds only time marks or delayed events", events_name(context_.params));
    throw bad_input(
        "none of the {} prompt events of {} crosses the image: check --size, --voxel and the units",
        history_.front().prompts, events_name(context_.params));
  }

  // The shards may change with the pool, but only between iterations.
  Task next_task(const Sharing& sharing) const {
    const int shards = steps_done_ % setup_.subsets == 0 ? sharing.shards() : last_.parts;
    if (shards > 1) return {.kind = Task::Kind::step, .parts = shards, .steps_done = steps_done_};
    const int left = setup_.iterations - steps_done_ / setup_.subsets;
    return {.kind = Task::Kind::iterate,
            .steps_done = steps_done_,
            .iterations = std::min(left, sharing.iterations_in_a_pack())};
  }

  Plan plan_round() const {
    const Sharing sharing(setup_, context_.pool);
    Plan plan{.pack_memory_bytes = sharing.pack_memory_bytes(),
              .keep = scan_files(setup_, {"task", "sensitivity", "image"})};
    write_values(context_.outputs, "image", image_);
    if (!history_.empty()) write_values(context_.outputs, plan.keep.emplace_back("history"), history_);
    Task task = next_task(sharing);
    write_value(context_.outputs, "task", task);
    for (; task.part < task.parts; ++task.part) {
      Plan::Pack& pack = plan.packs.emplace_back(pack_of(task, setup_));
      pack.files.emplace_back("image");
      if (task.kind == Task::Kind::iterate) pack.files.emplace_back("sensitivity");
      pack.reads->push_back(extent_of(events_name(context_.params), setup_.events, task.records(setup_)));
      pack.shard = task.part;
    }
    return plan;
  }

  const PlanContext& context_;
  Setup setup_;
  Task last_;
  int steps_done_;
  Image sensitivity_;
  Image image_;
  std::vector<Tally> history_;  // Of the first image, and of that after each iteration.
};

}  // namespace

Plan plan_mlem(const PlanContext& context) {
  return context.round == 1 ? plan_sensitivity(context) : Planner(context).plan();
}

}  // namespace traygrid::pet
