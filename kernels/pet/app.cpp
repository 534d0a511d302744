#include "kernels/pet/app.hpp"

#include <utility>

#include "kernels/binary_files.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/pet/packs.hpp"
#include "kernels/pet/sensitivity.hpp"

namespace traygrid::pet {
namespace {

constexpr double tolerance = 1e-3;  // Rounding adds up over the iterations of one pack.

// What a worker keeps from pack to pack.
class Workshop {
 public:
  explicit Workshop(const PackContext& context)
      : setup_(read_value<Setup>(context.made, "setup")),
        crystals_(read_values<Crystal>(context.made, "crystals")),
        attenuation_(setup_.attenuation.is_given() ? read_values<float>(context.made, "attenuation")
                                                   : Image()),
        response_(setup_, crystals_, attenuation_),
        engine_(make_engine(setup_.grid, context.device)),
        reconstruction_(*engine_, response_, {context.inputs, events_name(context.params), crystals_},
                        context.device.threads()) {}

  void compute(const Task& task, const PackContext& context) {
    if (task.kind == Task::Kind::sensitivity) return sum_pairs(task, context);
    if (std::exchange(shards_, task.parts) != task.parts) reconstruction_.forget_events();
    reconstruction_.set_image(read_values<float>(context.made, "image"));
    const auto tallies = task.kind == Task::Kind::iterate ? iterate(task, context) : step(task, context);
    write_values(context.outputs, of_part("tallies", task.part), tallies);
  }

 private:
  void sum_pairs(const Task& task, const PackContext& context) {
    const Records samples = sampled_pairs(setup_, crystals_.size()).part(task.part, task.parts);
    write_values(context.outputs, of_part("sensitivity", task.part),
                 sum_sensitivity(*engine_, response_, samples, context.device.threads()));
  }

  std::vector<Tally> iterate(const Task& task, const PackContext& context) {
    const Image sensitivity = read_values<float>(context.made, "sensitivity");
    reconstruction_.set_sensitivity(sensitivity);
    const bool is_last = task.steps_done / setup_.subsets + task.iterations == setup_.iterations;
    std::vector<Tally> tallies(task.iterations + (is_last ? 1 : 0));
    for (int i = 0; i < std::ssize(tallies); ++i) {
      // Without randoms the image accounts for every ray, and so need not leave the device.
      const double trues =
          setup_.corrects_randoms() ? expected_counts(reconstruction_.image(), sensitivity) : 0;
      tallies[i] =
          i < task.iterations ? reconstruction_.iterate() : reconstruction_.measure(task.records(setup_));
      if (setup_.corrects_randoms()) tallies[i].randoms = tallies[i].fit.rays - trues;
    }
    write_values(context.outputs, of_part("image", task.part), reconstruction_.image());
    return tallies;
  }

  std::vector<Tally> step(const Task& task, const PackContext& context) {
    const Records records = task.records(setup_);
    if (task.steps_done == setup_.iterations * setup_.subsets) return {{}, reconstruction_.measure(records)};
    const int subset = task.steps_done % setup_.subsets;
    const Tally own = reconstruction_.expect(records, subset);
    write_values(context.outputs, of_part("counts", task.part), reconstruction_.counts());
    if (subset > 0) return {own, {}};
    Tally all = reconstruction_.measure(records, 1);
    all += own;
    return {own, all};
  }

  Setup setup_;
  std::vector<Crystal> crystals_;
  Image attenuation_;
  Response response_;
  std::unique_ptr<Engine> engine_;
  Reconstruction reconstruction_;
  int shards_ = 0;  // Of the events that are kept.
};

// Rounding may decide whether a line that grazes the field of view is used.
bool tallies_agree(const Tally& one, const Tally& other) {
  const double grazing = std::abs(one.fit.rays - other.fit.rays);
  const double slack = tolerance * one.fit.rays - grazing * std::log(least_integral);
  return one.prompts == other.prompts && one.delayed == other.delayed &&
         grazing <= tolerance * one.fit.rays && std::abs(one.randoms - other.randoms) <= slack &&
         std::abs(one.fit.log_integrals - other.fit.log_integrals) <= slack;
}

class MlemApp final : public App {
 public:
  AppDescription describe() const override { return describe_mlem(); }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    read_study(params, inputs);
    std::vector names{events_name(params), crystals_name(params)};
    if (const auto map = find_param<std::string>(params, "attenuation")) names.push_back(*map);
    return names;
  }

  Plan plan(const PlanContext& context) override { return plan_mlem(context); }

  void compute(const PackContext& context) override {
    if (!workshop_) workshop_.emplace(context);
    workshop_->compute(Task::of(context.instructions), context);
  }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    if (!name.starts_with("tallies")) return floats_agree(one, other, {.norm = tolerance});
    return one.size() == other.size() &&
           std::ranges::equal(read_values<Tally>(one), read_values<Tally>(other), tallies_agree);
  }

 private:
  std::optional<Workshop> workshop_;
};

}  // namespace

std::unique_ptr<App> make_mlem_app() { return std::make_unique<MlemApp>(); }

}  // namespace traygrid::pet
