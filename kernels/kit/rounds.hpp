// Rounds of packs, and how the job goes on after them.
//
// A stage is a struct whose fields are a pack's instructions. It has
//
//   Result compute(tg::Pack&) const;           where Result is a struct of values, or void
//   std::vector<tg::FileExtent> reads() const; unless it may read all of the job's inputs
//
// What follows a round is a struct too, whose fields are the job's state. It has
//
//   tg::Next next(tg::Plan&, const tg::Results<Stage>&);
//
// Each may be computed in another process than the one that made it. So using a pair of them in `then` enters
// it in a directory as the program starts, and a name in the pack's instructions, or in the state, leads back
// to it.
#pragma once

#include <cstdio>
#include <map>

#include "kernels/kit/pack.hpp"
#include "kernels/kit/plan.hpp"

namespace tg {

// The results of a round's packs, in the order of their stages. Each field of a result is stored by itself,
// so a plan step can read the small ones and hand the large ones on.
template <typename Stage>
struct Results {
  int round = 0;
  std::uint64_t packs = 0;

  template <typename Result, typename Field>
  Shared<Field> at(std::uint64_t pack, Field Result::*field) const {
    return {detail::ResultFiles{detail::name_of<Stage>(), round, pack}.of(field)};
  }
  // This is for a round of one pack.
  template <typename Result, typename Field>
  Shared<Field> only(Field Result::*field) const {
    return at(0, field);
  }
  template <typename Result, typename Field>
  std::vector<Shared<Field>> each(Field Result::*field) const {
    std::vector<Shared<Field>> all;
    all.reserve(packs);
    for (std::uint64_t pack = 0; pack < packs; ++pack) all.push_back(at(pack, field));
    return all;
  }
};

namespace detail {

using Agreement = bool (*)(const Source& one, const Source& other);

struct Directory {
  std::map<std::string, Next (*)(Plan&, const std::string& stashed)> plans;
  std::map<std::string, void (*)(Pack&)> packs;
  std::map<std::string, Agreement> agreements;  // The key is how the names of a field's files begin.

  static Directory& get() {
    static Directory directory;
    return directory;
  }

  template <typename Function>
  static void enter(std::map<std::string, Function>& list, const std::string& name,
                    std::type_identity_t<Function> function) {
    if (list.emplace(name, function).first->second == function) return;
    std::fprintf(stderr, "two different types are called %s: rename one\n", name.c_str());
    std::terminate();
  }
};

// A value as it stands in a pack's instructions or in the job's state: as text, or as '@' and the name of its
// file.
struct Stashed {
  std::string text;
  std::vector<std::string> files;  // These are needed to read it, and to load what it names.
};

template <typename T>
Stashed stash(Plan& plan, const T& value) {
  Archive as_text;
  as_text.write(value);
  if (const auto text = as_text.text()) return {*text, as_text.files()};
  const std::string file = plan.new_file_name();
  Archive as_file(plan.outputs(), file);
  as_file.write(value);
  as_file.flush();
  Stashed stashed{'@' + file, as_file.files()};
  stashed.files.push_back(file);
  return stashed;
}

template <typename T>
T unstash(const Step& step, const std::string& text) {
  return text.starts_with('@') ? step.load(Shared<T>{text.substr(1)}) : Archive(text).read<T>();
}

template <typename Stage>
using ResultOf = decltype(std::declval<const Stage&>().compute(std::declval<Pack&>()));

// Calls `visit(field, place)` for each field of a result of this type, unless it is void.
template <typename Result>
void for_each_field_of(const auto& visit) {
  if constexpr (!std::is_void_v<Result>) {
    Result result{};
    for_each_field(result, visit);
  }
}

// A field's type may say for itself when two runs agree, with `static bool agree(const T&, const T&)`.
template <typename Stage, typename Result>
void enter_agreements() {
  for_each_field_of<Result>([]<typename Field>(const Field& field, std::size_t place) {
    if constexpr (requires { Field::agree(field, field); }) {
      const Agreement agree = [](const Source& one, const Source& other) {
        return Field::agree(load<Field>(one), load<Field>(other));
      };
      Directory::enter(Directory::get().agreements, name_of<Stage>() + '-' + text_of(place), agree);
    }
  });
}

// Stores what `compute` returns as the results of one pack of the stage.
template <typename Stage>
void compute_and_store(Pack& pack, std::uint64_t index, const auto& compute) {
  const ResultFiles files = pack.result_files = {name_of<Stage>(), pack.instruction<int>("round"), index};
  if constexpr (std::is_void_v<decltype(compute())>) {
    compute();
  } else {
    auto result = compute();
    for_each_field(result, [&]<typename Field>(const Field& field, std::size_t place) {
      store(pack.outputs(), files.of<Field>(place), field);
    });
  }
}

// `order` is all that the pack is told. It reads of the job's inputs what its `stages` do.
void add_pack(Plan& plan, const std::string& name, const auto& order, const auto&... stages) {
  auto [text, files] = stash(plan, order);
  plan.add_pack().with("stage", name).with("round", plan.round()).with("fields", text);
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  for (const std::string& file : files) plan.needing(file);
  if constexpr ((requires { stages.reads(); } && ...)) {
    const std::array<std::optional<std::vector<FileExtent>>, sizeof...(stages)> reads{stages.reads()...};
    if (std::ranges::any_of(reads, std::logical_not())) return;
    plan.reading_no_input();
    for (const auto& extents : reads) {
      for (const FileExtent& extent : *extents) plan.reading(extent.file, extent.offset, extent.size);
    }
  }
}

// `state` is all that the next plan step is told.
void set_state(Plan& plan, const std::string& name, const auto& state) {
  auto [text, files] = stash(plan, state);
  plan.set_state(name + ' ' + text);
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  for (const std::string& file : files) plan.keep(file);
}

// The plan step that follows a wait.
template <typename State>
struct Awakening {
  static Next resume(Plan& plan, const std::string& stashed) {
    auto state = unstash<State>(plan, stashed);
    return state.next(plan);
  }
  static std::string enter() {
    std::string step = '>' + name_of<State>();
    Directory::enter(Directory::get().plans, step, resume);
    return step;
  }
  static inline const std::string entered_name = enter();
};

}  // namespace detail

template <typename State>
Next Plan::wait(const State& state) {
  detail::set_state(*this, detail::Awakening<State>::entered_name, state);
  wait_for_input();
  return {};
}

// A round whose packs each end with a `sum` among their results. Those of each group of packs are added, in
// their order, and given to a final stage: `compute(tg::Pack&, Sum) const`. That takes a second round, with a
// pack for each group, and more rounds before it if the sums are many and heavy. If the groups have one pack
// each, that goes on to the final stage itself, and its sum never travels.
template <typename Stage, typename Final>
class Round {
 public:
  Round(Plan& plan, std::vector<Stage> stages, std::vector<Final> finals, std::vector<Lot> lots)
      : plan_(plan), stages_(std::move(stages)), finals_(std::move(finals)), lots_(std::move(lots)) {}

  // `state` has `next(tg::Plan&, const tg::Results<Stage>&, const tg::Results<Final>&)`. The sums are gone by
  // then.
  template <typename State>
  Next then(const State& state) && {
    if (stages_.empty() || finals_.empty() || stages_.size() % finals_.size() != 0)
      throw BadInput("a round needs equally many packs for each of its final stages, and at least one");
    const bool is_alone = stages_.size() == finals_.size();
    for (std::uint64_t index = 0; index < stages_.size(); ++index) {
      Order order{index, std::move(stages_[index]), is_alone ? std::optional(finals_[index]) : std::nullopt};
      is_alone ? detail::add_pack(plan_, name(), order, order.stage, *order.final)
               : detail::add_pack(plan_, name(), order, order.stage);
      if (!lots_.empty()) plan_.dealt(lots_[index].dealing);
    }
    const Progress progress{.results = {plan_.round(), stages_.size()},
                            .final_results = {plan_.round(), finals_.size()},
                            .finals = is_alone ? std::vector<Final>() : finals_,
                            .memory_bytes = plan_.memory_needed()};
    detail::set_state(plan_, entered_name<State>, std::tie(progress, state));
    return {};
  }

 private:
  using Result = detail::ResultOf<Stage>;
  using Sum = decltype(Result::sum);

  struct Order {
    std::uint64_t index = 0;
    Stage stage;
    std::optional<Final> final;
  };
  // It adds some sums, and either stores the subtotal or gives it to a final stage.
  struct MergingOrder {
    std::uint64_t index = 0;
    std::optional<Final> final;
    std::vector<Shared<Sum>> addends;
  };
  struct Progress {
    Results<Stage> results;
    Results<Final> final_results;
    std::vector<Final> finals;  // These are yet to run.
    std::uint64_t memory_bytes = 0;
    Results<Stage> subtotals{};  // If it has packs, their sums have taken the place of the first ones.
  };

  static std::string name() { return detail::name_of<Stage>() + '+' + detail::name_of<Final>(); }
  static std::string merging_name() { return name() + "+merge"; }

  static void finish(Pack& pack, std::uint64_t index, const Final& final, Sum sum) {
    detail::compute_and_store<Final>(pack, index, [&] { return final.compute(pack, std::move(sum)); });
  }

  static void compute(Pack& pack) {
    const auto order = detail::unstash<Order>(pack, pack.instruction("fields"));
    Sum sum{};
    detail::compute_and_store<Stage>(pack, order.index, [&] {
      Result result = order.stage.compute(pack);
      if (order.final) std::swap(sum, result.sum);
      return result;
    });
    if (order.final) finish(pack, order.index, *order.final, std::move(sum));
  }

  static void merge(Pack& pack) {
    const auto order = detail::unstash<MergingOrder>(pack, pack.instruction("fields"));
    if (order.final) return finish(pack, order.index, *order.final, pack.sum(order.addends));
    const Results<Stage> subtotals{pack.instruction<int>("round")};
    store(pack.outputs(), subtotals.at(order.index, &Result::sum).file, pack.sum(order.addends));
  }

  static void plan_merging(Plan& plan, Progress& progress) {
    const auto sums =
        (progress.subtotals.packs > 0 ? progress.subtotals : progress.results).each(&Result::sum);
    const Pool pool = plan.pool();
    const std::vector<Slot> slots = merging_slots(pool, plan.round() / 2);
    const bool has_one_final = progress.finals.size() == 1;
    const auto bytes_each = static_cast<double>(plan.made(sums.front().file).size());
    const std::size_t groups =
        has_one_final ? merging_of(sums.size(), bytes_each, pool, slots).groups : progress.finals.size();
    const bool is_last = groups == progress.finals.size();
    const auto start = [&](std::size_t group) { return sums.begin() + sums.size() * group / groups; };
    for (std::uint64_t index = 0; index < groups; ++index) {
      const MergingOrder order{index,
                               is_last ? std::optional(progress.finals[index]) : std::nullopt,
                               {start(index), start(index + 1)}};
      is_last ? detail::add_pack(plan, merging_name(), order, *order.final)
              : detail::add_pack(plan, merging_name(), order);
      if (has_one_final) plan.dealt({{}, slots[index].worker, slots[index].is_gpu});
    }
    keep_all_but_sums(plan, progress.results);
    plan.need_memory(progress.memory_bytes);
    progress.subtotals = {plan.round(), groups};
    progress.final_results.round = plan.round();
    if (is_last) progress.finals.clear();
  }

  static void keep_all_but_sums(Plan& plan, const Results<Stage>& results) {
    for (detail::ResultFiles files{detail::name_of<Stage>(), results.round}; files.pack < results.packs;
         ++files.pack) {
      const std::string sum = files.of(&Result::sum);
      detail::for_each_field_of<Result>([&]<typename Field>(const Field& /*field*/, std::size_t place) {
        if (const std::string file = files.of<Field>(place); file != sum) plan.keep(file);
      });
    }
  }

  template <typename State>
  static Next resume(Plan& plan, const std::string& stashed) {
    auto [progress, state] = detail::unstash<std::pair<Progress, State>>(plan, stashed);
    if (progress.finals.empty()) return state.next(plan, progress.results, progress.final_results);
    plan_merging(plan, progress);
    detail::set_state(plan, entered_name<State>, std::tie(progress, state));
    return {};
  }

  template <typename State>
  static std::string enter() {
    auto& [plans, packs, agreements] = detail::Directory::get();
    std::string step = name() + '>' + detail::name_of<State>();
    detail::Directory::enter(plans, step, resume<State>);
    detail::Directory::enter(packs, name(), compute);
    detail::Directory::enter(packs, merging_name(), merge);
    detail::enter_agreements<Stage, Result>();
    detail::enter_agreements<Final, decltype(Final().compute(std::declval<Pack&>(), Sum()))>();
    return step;
  }
  template <typename State>
  static inline const std::string entered_name = enter<State>();

  Plan& plan_;
  std::vector<Stage> stages_;
  std::vector<Final> finals_;
  std::vector<Lot> lots_;  // If there are any, each stage has one.
};

// A round as `Plan::map` makes it.
template <typename Stage>
class Round<Stage, void> {
 public:
  Round(Plan& plan, std::vector<Stage> stages, std::vector<Lot> lots = {})
      : plan_(plan), stages_(std::move(stages)), lots_(std::move(lots)) {}

  // With several final stages, the packs are divided among them in their order.
  template <typename Final>
  Round<Stage, Final> reduce(std::vector<Final> finals) && {
    return {plan_, std::move(stages_), std::move(finals), std::move(lots_)};
  }
  template <typename Final>
  Round<Stage, Final> reduce(Final final) && {
    return std::move(*this).reduce(std::vector<Final>{std::move(final)});
  }

  // `state` has `next(tg::Plan&, const tg::Results<Stage>&)`.
  template <typename State>
  Next then(const State& state) && {
    if (stages_.empty()) throw BadInput("a round needs at least one pack");
    for (std::uint64_t index = 0; index < stages_.size(); ++index) {
      detail::add_pack(plan_, detail::name_of<Stage>(), std::tie(index, stages_[index]), stages_[index]);
      if (!lots_.empty()) plan_.dealt(lots_[index].dealing);
    }
    const Results<Stage> results{plan_.round(), stages_.size()};
    detail::set_state(plan_, entered_name<State>, std::tie(results, state));
    return {};
  }

 private:
  static void compute(Pack& pack) {
    const auto order = detail::unstash<std::pair<std::uint64_t, Stage>>(pack, pack.instruction("fields"));
    detail::compute_and_store<Stage>(pack, order.first, [&] { return order.second.compute(pack); });
  }

  template <typename State>
  static Next resume(Plan& plan, const std::string& stashed) {
    auto [results, state] = detail::unstash<std::pair<Results<Stage>, State>>(plan, stashed);
    return state.next(plan, results);
  }

  template <typename State>
  static std::string enter() {
    std::string step = detail::name_of<Stage>() + '>' + detail::name_of<State>();
    detail::Directory::enter(detail::Directory::get().plans, step, resume<State>);
    detail::Directory::enter(detail::Directory::get().packs, detail::name_of<Stage>(), compute);
    detail::enter_agreements<Stage, detail::ResultOf<Stage>>();
    return step;
  }
  template <typename State>
  static inline const std::string entered_name = enter<State>();

  Plan& plan_;
  std::vector<Stage> stages_;
  std::vector<Lot> lots_;  // If there are any, each stage has one.
};

}  // namespace tg
