// The first round sums the sensitivity. After it, a round either has a pack for each frame, which does many
// iterations, or is one step of one frame, with a pack for each shard of its events. A last round filters.
#include "common/base/error.hpp"
#include "kernels/apps/pet/costs.hpp"
#include "kernels/apps/pet/results.hpp"
#include "kernels/apps/pet/sensitivity.hpp"
#include "kernels/apps/pet/stages.hpp"
#include "kernels/apps/pet/survey/survey.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::pet {
namespace {

// The lot's items are counted from `first`.
std::vector<Records> records_of(const tg::Lot& lot, std::uint64_t first = 0) {
  std::vector<Records> all;
  all.reserve(lot.spans.size());
  for (const tg::Span span : lot.spans) all.push_back({first + span.first, first + span.end});
  return all;
}

// Text can only be read from its start, so each further stretch of it would cost a pass.
std::vector<tg::Lot> deal_events(const tg::Plan& plan, const Setup& setup, const Frame& frame) {
  const auto records = static_cast<std::int64_t>(frame.records.size());
  const tg::Cost cost = cost_of_step(setup, frame.events);
  if (setup.shards == 0 && setup.events.format != EventLayout::Format::text) return plan.deal(records, cost);
  const int count = setup.shards > 0 ? setup.shards : static_cast<int>(plan.deal(records, cost).size());
  std::vector<tg::Lot> lots(count);
  for (int shard = 0; shard < count; ++shard)
    lots[shard] = {{{records * shard / count, records * (shard + 1) / count}}, {{shard}}};
  return lots;
}

struct Course {
  Setup setup;
  tg::Shared<Scanner> scanner;
  std::vector<FrameImage> frames;
  tg::Shared<Image> sensitivity;
  std::vector<int> running;  // These frames are in the present round, in the order of its packs.
  std::vector<std::vector<tg::Span>> last_cut;
  int cuts = 0;

  tg::Next next(tg::Plan& plan, const tg::Results<SumPairs>& /*parts*/, const tg::Results<Total>& total) {
    Image chances = plan.load(total.only(&Total::Result::image));
    const Scanner loaded = plan.load(scanner);
    keep_field_of_view(chances, Response(setup, loaded.crystals, loaded.attenuation));
    if (std::ranges::max(chances) == 0) {
      throw bad_input("the scanner sees no voxel of the image: {} must be in millimetres, around the origin",
                      plan.option("crystals"));
    }
    sensitivity = plan.share(chances);
    // The largest frame may be cut into shards at once, and this step cannot load what it has just shared.
    FrameImage& largest =
        *std::ranges::max_element(frames, {}, [](const auto& each) { return each.frame.events; });
    largest.image = plan.share(first_image(std::move(chances), largest.frame));
    return plan_round(plan);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<Iterate>& results) {
    for (std::size_t pack = 0; pack < running.size(); ++pack) {
      FrameImage& frame = frames[running[pack]];
      frame.image = results.at(pack, &Iterate::Result::image);
      std::ranges::copy(plan.load(results.at(pack, &Iterate::Result::tallies)).all,
                        std::back_inserter(frame.history));
      frame.steps_done = static_cast<int>(frame.history.size()) * setup.subsets;
    }
    return go_on(plan);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<Expect>& parts, const tg::Results<Total>& total) {
    FrameImage& frame = frames[running.front()];
    const Tally subset = take_tallies(plan, parts);
    if (const auto factor = subset_factor(frame.history.back(), subset)) {
      Image counts = plan.load(total.only(&Total::Result::image));
      std::ranges::transform(counts, gains_of(plan.load(sensitivity)), counts.begin(),
                             [&](float count, float gain) { return activity_of(*factor * count, gain); });
      frame.image = plan.share(counts);
    }
    return go_on(plan);
  }

  // The shards have measured the last image.
  tg::Next next(tg::Plan& plan, const tg::Results<Expect>& parts) {
    take_tallies(plan, parts);
    return go_on(plan);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<Filter>& results) {
    for (std::size_t pack = 0; pack < running.size(); ++pack)
      frames[running[pack]].image = results.at(pack, &Filter::Result::image);
    publish(plan, setup, plan.load(sensitivity), frames);
    return plan.done();
  }

  // Returns that of the step's subset.
  Tally take_tallies(const tg::Plan& plan, const tg::Results<Expect>& parts) {
    FrameImage& frame = frames[running.front()];
    const std::vector<Tally> tallies = plan.sum(parts.each(&Expect::Result::tallies)).all;
    if (frame.steps_done++ % setup.subsets == 0) {
      Tally& all = frame.history.emplace_back(tallies.at(1));
      if (setup.corrects_randoms())
        all.randoms = all.fit.rays - expected_counts(plan.load(frame.image), plan.load(sensitivity));
    }
    return tallies.at(0);
  }

  bool is_done(const FrameImage& frame) const {
    const bool is_blank = frame.frame.events == 0 || (!frame.history.empty() && frame.last().fit.rays == 0);
    return is_blank || std::ssize(frame.history) > setup.iterations;
  }

  tg::Next go_on(tg::Plan& plan) {
    report_progress(plan);
    if (!std::ranges::all_of(frames, [&](const FrameImage& frame) { return is_done(frame); }))
      return plan_round(plan);
    check_events(plan.option("events"));
    const Image chances = plan.load(sensitivity);
    std::vector<Filter> filters;
    running.clear();
    for (int i = 0; i < std::ssize(frames); ++i) {
      if (frames[i].last().fit.rays == 0) continue;
      frames[i].counts = expected_counts(plan.load(frames[i].image), chances);
      filters.push_back({scanner, frames[i].image});
      running.push_back(i);
    }
    if (setup.display.filter_mm > 0) return plan.map(std::move(filters)).then(*this);
    publish(plan, setup, chances, frames);
    return plan.done();
  }

  void report_progress(tg::Plan& plan) const {
    std::int64_t iterations = 0;
    double log_likelihood = 0;
    for (const FrameImage& frame : frames) {
      iterations +=
          is_done(frame) ? setup.iterations : std::max<std::int64_t>(std::ssize(frame.history) - 1, 0);
      log_likelihood += frame.last().log_likelihood();
    }
    if (iterations == 0) return;
    plan.report("iteration", iterations / std::ssize(frames));
    plan.report("log_likelihood", log_likelihood);
  }

  void check_events(const std::string& name) const {
    const Tally all = last_tally(frames);
    if (all.fit.rays > 0) return;
    if (all.prompts == 0) throw bad_input("{} holds only time marks or delayed events", name);
    throw bad_input(
        "none of the {} prompt events of {} crosses the image: check --size, --voxel and the units",
        all.prompts, name);
  }

  // The largest frame is cut into shards if that keeps more workers busy than a pack for each frame would.
  // One pack can take over only between iterations.
  tg::Next plan_round(tg::Plan& plan) {
    plan.need_memory(pack_memory_bytes(setup));
    running.clear();
    std::uint64_t events = 0;
    for (int i = 0; i < std::ssize(frames); ++i) {
      if (is_done(frames[i])) continue;
      running.push_back(i);
      events += frames[i].frame.events;
    }
    std::ranges::stable_sort(running, std::greater(), [&](int i) { return frames[i].frame.events; });
    const FrameImage& largest = frames[running.at(0)];
    std::vector<tg::Lot> lots = deal_events(plan, setup, largest.frame);
    const bool shards_pay =
        lots.size() > 1 && (setup.shards > 0 || lots.size() * largest.frame.events >= events);
    if (shards_pay || largest.steps_done % setup.subsets != 0) return plan_step(plan, std::move(lots));

    std::vector<Iterate> stages;
    std::ranges::transform(running, std::back_inserter(stages),
                           [&](int i) { return iterate(plan, frames[i]); });
    if (stages.size() > 1) return plan.map(std::move(stages)).then(*this);
    lots[0].dealing.core_seconds =
        stages[0].iterations * cost_of_iteration(setup, largest.frame.events).core_seconds;
    return plan.map(std::move(lots), [&](const tg::Lot& /*all*/) { return stages[0]; }).then(*this);
  }

  Iterate iterate(const tg::Plan& plan, const FrameImage& frame) const {
    const int left = setup.iterations - frame.steps_done / setup.subsets;
    const auto count = static_cast<int>(
        std::min<std::int64_t>(left, plan.repeats_in_a_pack(cost_of_iteration(setup, frame.frame.events))));
    const FileExtent events = extent_of(plan.option("events"), setup.events, frame.frame.records);
    return {scanner, frame.frame, frame.image, sensitivity, count, count == left, events};
  }

  // It is a step of the first of the running frames.
  tg::Next plan_step(tg::Plan& plan, std::vector<tg::Lot> lots) {
    FrameImage& frame = frames[running.front()];
    if (!frame.image) frame.image = plan.share(first_image(plan.load(sensitivity), frame.frame));
    const auto extent = [&](Records records) {
      return extent_of(plan.option("events"), setup.events, records);
    };
    std::vector<std::vector<tg::Span>> cut;
    std::ranges::transform(lots, std::back_inserter(cut), &tg::Lot::spans);
    if (std::exchange(last_cut, cut) != cut) ++cuts;
    const bool is_last = frame.steps_done / setup.subsets == setup.iterations;
    const auto subset = is_last ? std::nullopt : std::optional(frame.steps_done % setup.subsets);
    auto round = plan.map(std::move(lots), [&](const tg::Lot& lot) {
      Expect stage{scanner, frame.frame, frame.image, records_of(lot, frame.frame.records.first),
                   cuts,    subset};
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
    for (const char* option : {"attenuation", "efficiencies"}) {
      if (step.has_option(option)) names.push_back(step.option(option));
    }
    return names;
  }

  static tg::Next begin(tg::Plan& plan) {
    Study study = read_study(plan.params(), plan.inputs());
    survey_scan(plan.params(), plan.inputs(), study);
    const Setup& setup = study.setup;
    std::vector<FrameImage> frames;
    for (const Frame& frame : find_frames(plan.params(), plan.inputs(), study)) frames.push_back({frame});
    study.figures.insert({{"iteration", 0}, {"iterations", setup.iterations}, {"blur_mm", setup.blur_mm}});
    for (const auto& [figure, value] : study.figures) plan.report(figure, value);
    plan.warn(study.warnings);
    plan.need_memory(pack_memory_bytes(setup));
    plan.expect_output(frames.size() * setup.grid.voxels() * sizeof(float));

    const tg::Shared scanner = plan.share(Scanner{setup, study.crystals, std::move(study.attenuation)});
    const std::uint64_t pairs = sampled_pairs(setup, study.crystals.size()).size();
    std::vector<tg::Lot> lots =
        plan.deal(static_cast<std::int64_t>(pairs), cost_of_sensitivity(setup, pairs));
    for (tg::Lot& lot : lots) lot.dealing.shards.clear();  // The job's shards are those of the events.
    return plan.map(std::move(lots),
                    [&](const tg::Lot& lot) {
                      return SumPairs{scanner, records_of(lot)};
                    })
        .reduce(Total())
        .then(Course{setup, scanner, std::move(frames)});
  }
};

}  // namespace
}  // namespace traygrid::pet

TRAYGRID_PLUGIN(traygrid::pet::Mlem)
