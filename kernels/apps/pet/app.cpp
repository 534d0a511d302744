// The first round sums the sensitivity. After it, a round is either one pack that does many iterations, or
// one step, with a pack for each shard of the events.
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/pet/costs.hpp"
#include "kernels/apps/pet/results.hpp"
#include "kernels/apps/pet/sensitivity.hpp"
#include "kernels/apps/pet/stages.hpp"
#include "kernels/apps/pet/survey/survey.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::pet {
namespace {

std::vector<Records> records_of(const tg::Lot& lot) {
  std::vector<Records> all;
  all.reserve(lot.spans.size());
  for (const tg::Span span : lot.spans)
    all.push_back({static_cast<std::uint64_t>(span.first), static_cast<std::uint64_t>(span.end)});
  return all;
}

// Text can only be read from its start, so each further stretch of it would cost a pass.
std::vector<tg::Lot> deal_events(const tg::Plan& plan, const Setup& setup) {
  const auto records = static_cast<std::int64_t>(setup.events.records);
  if (setup.shards == 0 && setup.events.format != EventLayout::Format::text)
    return plan.deal(records, cost_of_step(setup));
  const int count =
      setup.shards > 0 ? setup.shards : static_cast<int>(plan.deal(records, cost_of_step(setup)).size());
  std::vector<tg::Lot> lots(count);
  for (int shard = 0; shard < count; ++shard)
    lots[shard] = {{{records * shard / count, records * (shard + 1) / count}}, {{shard}}};
  return lots;
}

struct Course {
  Setup setup;
  tg::Shared<Scanner> scanner;
  tg::Shared<Image> sensitivity;
  tg::Shared<Image> image;
  std::vector<Tally> history;  // It has the first image's tally, and one after each iteration.
  int steps_done = 0;
  std::vector<std::vector<tg::Span>> last_cut;
  int cuts = 0;

  tg::Next next(tg::Plan& plan, const tg::Results<SumPairs>& /*parts*/, const tg::Results<Total>& total) {
    Image chances = plan.load(total.only(&Total::Result::image));
    keep_field_of_view(chances, setup, plan.load(scanner).crystals);
    if (std::ranges::max(chances) == 0) {
      throw bad_input("the scanner sees no voxel of the image: {} must be in millimetres, around the origin",
                      plan.option("crystals"));
    }
    // An image that is much too faint would at first have nearly all events ascribed to randoms.
    const auto even = static_cast<float>(static_cast<double>(setup.events.records) /
                                         std::accumulate(chances.begin(), chances.end(), 0.0));
    Image first;
    for (const float chance : chances) first.push_back(chance > 0 ? even : 0);
    sensitivity = plan.share(chances);
    image = plan.share(first);
    return plan_round(plan);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<Iterate>& results) {
    image = results.only(&Iterate::Result::image);
    std::ranges::copy(plan.load(results.only(&Iterate::Result::tallies)).all, std::back_inserter(history));
    steps_done = static_cast<int>(history.size()) * setup.subsets;
    return go_on(plan);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<Expect>& parts, const tg::Results<Total>& total) {
    const Tally subset = take_tallies(plan, parts);
    if (const auto factor = subset_factor(history.back(), subset)) {
      Image counts = plan.load(total.only(&Total::Result::image));
      std::ranges::transform(counts, gains_of(plan.load(sensitivity)), counts.begin(),
                             [&](float count, float gain) { return activity_of(*factor * count, gain); });
      image = plan.share(counts);
    }
    return go_on(plan);
  }

  // The shards have measured the last image.
  tg::Next next(tg::Plan& plan, const tg::Results<Expect>& parts) {
    take_tallies(plan, parts);
    return go_on(plan);
  }

  // Returns that of the step's subset.
  Tally take_tallies(const tg::Plan& plan, const tg::Results<Expect>& parts) {
    const std::vector<Tally> tallies = plan.sum(parts.each(&Expect::Result::tallies)).all;
    if (steps_done++ % setup.subsets == 0) {
      Tally& all = history.emplace_back(tallies.at(1));
      if (setup.corrects_randoms())
        all.randoms = all.fit.rays - expected_counts(plan.load(image), plan.load(sensitivity));
    }
    return tallies.at(0);
  }

  tg::Next go_on(tg::Plan& plan) {
    check_events(plan.option("events"));
    if (history.size() > 1) {
      plan.report("iteration", history.size() - 1);
      plan.report("log_likelihood", history.back().log_likelihood());
    }
    if (std::ssize(history) <= setup.iterations) return plan_round(plan);
    publish(plan, {setup, plan.load(image), plan.load(sensitivity), history});
    return plan.done();
  }

  void check_events(const std::string& name) const {
    if (history.front().fit.rays > 0) return;
    if (history.front().prompts == 0) throw bad_input("{} holds only time marks or delayed events", name);
    throw bad_input(
        "none of the {} prompt events of {} crosses the image: check --size, --voxel and the units",
        history.front().prompts, name);
  }

  // One pack can take over only between iterations.
  tg::Next plan_round(tg::Plan& plan) {
    const auto extent = [&](Records records) {
      return extent_of(plan.option("events"), setup.events, records);
    };
    plan.need_memory(pack_memory_bytes(setup));
    std::vector<tg::Lot> lots = deal_events(plan, setup);
    const int left = setup.iterations - steps_done / setup.subsets;
    if (lots.size() == 1 && steps_done % setup.subsets == 0) {
      const auto count =
          static_cast<int>(std::min<std::int64_t>(left, plan.repeats_in_a_pack(cost_of_iteration(setup))));
      lots[0].dealing.core_seconds = count * cost_of_iteration(setup).core_seconds;
      const auto iterate = [&](const tg::Lot& /*all*/) {
        return Iterate{scanner, image, sensitivity, count, count == left, extent({0, setup.events.records})};
      };
      return plan.map(std::move(lots), iterate).then(*this);
    }
    std::vector<std::vector<tg::Span>> cut;
    std::ranges::transform(lots, std::back_inserter(cut), &tg::Lot::spans);
    if (std::exchange(last_cut, cut) != cut) ++cuts;
    const auto subset = left > 0 ? std::optional(steps_done % setup.subsets) : std::nullopt;
    auto round = plan.map(std::move(lots), [&](const tg::Lot& lot) {
      Expect stage{scanner, image, records_of(lot), cuts, subset};
      std::ranges::transform(stage.stretches, std::back_inserter(stage.events), extent);
      return stage;
    });
    return subset ? std::move(round).reduce(Total()).then(*this) : std::move(round).then(*this);
  }
};

struct Mlem {
  static tg::Description describe() {
    tg::Description description = describe_mlem();
    description.tolerance = tolerance;
    return description;
  }

  static std::vector<std::string> check(const tg::Step& step) {
    read_study(step.params(), step.inputs());
    std::vector names{step.option("events"), step.option("crystals")};
    if (step.has_option("attenuation")) names.push_back(step.option("attenuation"));
    return names;
  }

  static tg::Next begin(tg::Plan& plan) {
    Study study = read_study(plan.params(), plan.inputs());
    survey_scan(plan.params(), plan.inputs(), study);
    const Setup& setup = study.setup;
    study.figures.insert({{"iteration", 0}, {"iterations", setup.iterations}, {"blur_mm", setup.blur_mm}});
    for (const auto& [figure, value] : study.figures) plan.report(figure, value);
    plan.warn(study.warnings);
    plan.need_memory(pack_memory_bytes(setup));
    plan.expect_output(setup.grid.voxels() * sizeof(float));

    const tg::Shared scanner = plan.share(Scanner{setup, study.crystals, std::move(study.attenuation)});
    const std::uint64_t pairs = sampled_pairs(setup, study.crystals.size()).size();
    std::vector<tg::Lot> lots = plan.deal(static_cast<std::int64_t>(pairs), cost_of_rays(setup, pairs));
    for (tg::Lot& lot : lots) lot.dealing.shards.clear();  // The job's shards are those of the events.
    return plan.map(std::move(lots),
                    [&](const tg::Lot& lot) {
                      return SumPairs{scanner, records_of(lot)};
                    })
        .reduce(Total())
        .then(Course{setup, scanner});
  }
};

}  // namespace
}  // namespace traygrid::pet

TRAYGRID_PLUGIN(traygrid::pet::Mlem)
