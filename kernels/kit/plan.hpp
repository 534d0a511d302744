// What a plan step is handed. It says which packs come next, and what the user gets.
#pragma once

#include <sstream>

#include "kernels/kit/chart.hpp"
#include "kernels/kit/cut.hpp"
#include "kernels/kit/deal.hpp"
#include "kernels/kit/feed.hpp"
#include "kernels/kit/step.hpp"

namespace tg {

// A plan step returns this, which only `then`, `wait` and `done` make. So no step can forget to say how the
// job goes on.
class [[nodiscard]] Next {
  Next() = default;
  friend class Plan;
  template <typename Stage, typename Final>
  friend class Round;
};

// rounds.hpp defines it.
template <typename Stage, typename Final = void>
class Round;

class Plan : public Step {
 public:
  using Step::Step;

  // Stores a value for packs, or for later plan steps.
  template <typename T>
  Shared<T> share(const T& value) {
    Shared<T> shared{new_file_name()};
    store(outputs(), shared.file, value);
    return shared;
  }

  // Cuts the items, which are numbered from 0, into as many spans as suit the pool.
  std::vector<Span> cut(std::int64_t items, const Cost& cost) const { return tg::cut(items, cost, pool()); }
  // Deals them out to the workers that are worth using. All of a job's rounds should deal the same items.
  std::vector<Lot> deal(std::int64_t items, const Cost& cost) const { return tg::deal(items, cost, pool()); }
  // Says how often one pack should do all the work, where that is to be done again and again.
  std::int64_t repeats_in_a_pack(const Cost& cost) const {
    const Slot fastest = pool().slots().front();
    const double repeats = pool().longest_pack_seconds(cost, fastest) * fastest.speed / cost.core_seconds;
    return static_cast<std::int64_t>(std::clamp(repeats, 1.0, 1e9));
  }

  // Makes a round with a pack for each stage, or with one for `make(span)` of each span of the items, or for
  // `make(lot)` of each lot.
  template <typename Stage>
  Round<Stage> map(std::vector<Stage> stages) {
    return Round<Stage>(*this, std::move(stages));
  }
  auto map(std::int64_t items, const Cost& cost, const auto& make) {
    std::vector<decltype(make(Span()))> stages;
    std::ranges::transform(cut(items, cost), std::back_inserter(stages), make);
    return map(std::move(stages));
  }
  auto map(std::vector<Lot> lots, const auto& make) {
    std::vector<decltype(make(Lot()))> stages;
    std::ranges::transform(lots, std::back_inserter(stages), make);
    return Round<decltype(make(Lot()))>(*this, std::move(stages), std::move(lots));
  }
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it reads as `then` does.
  Next done() const { return {}; }
  // Makes no round, and has `state.next(plan)` called once there is news: a piece, or the feed's closing. Now
  // and then it is called without any. rounds.hpp defines this.
  template <typename State>
  Next wait(const State& state);

  // Gives nothing if the job has no feed.
  std::optional<Feed> feed() const {
    if (find(TG_FACT, "feed_pieces") == nullptr) return std::nullopt;
    return Feed{get<std::int64_t>(TG_FACT, "feed_pieces"), get<bool>(TG_FACT, "feed_closed"),
                get<std::string>(TG_FACT, "feed_failure")};
  }
  // Promises that later plan steps will not open the first `count` pieces, so they need not be told of them.
  // Packs can still read them.
  void pass_pieces(std::int64_t count) { link().call(&tg_host::pass_pieces, count); }

  // A pack of this round goes only to a worker that has so much to spare.
  void need_memory(std::uint64_t bytes) { link().call(&tg_host::need_memory, memory_bytes_ = bytes); }
  std::uint64_t memory_needed() const { return memory_bytes_; }
  // A grid that has no room for outputs of this size refuses the job, before any pack runs.
  void expect_output(std::uint64_t bytes) { link().call(&tg_host::expect_output, bytes); }

  // These make what `fetch` brings. An output can be fetched while the job runs, and replaces an earlier
  // step's of its name. Within a step, each call adds to the end of the output. A stored vector is not copied
  // for that.
  void write_output(const std::string& name, const Plain auto& values) {
    const std::string file = new_file_name();
    append(file, values);
    add_output(name, file);
  }
  void write_output(const std::string& name, const Chart& chart) { write_output(name, svg_of(chart)); }
  template <typename Values>
  void add_output(const std::string& name, const Shared<Values>& stored) {
    add_output(name, stored.file);
  }
  void add_output(const std::string& name, const std::string& made_file) {
    link().call(&tg_host::add_output, name.c_str(), made_file.c_str());
  }

  // Figures and warnings are shown with the job, and written to job.json.
  void report(const std::string& figure, Number auto value) {
    link().call(&tg_host::report, figure.c_str(), static_cast<double>(value));
  }
  void warn(const std::string& message) { link().call(&tg_host::warn, message.c_str()); }
  void warn(const std::vector<std::string>& messages) {
    for (const std::string& message : messages) warn(message);
  }

  // Rounds are made of the rest. It serves an app that names its packs and files itself.
  int round() const { return get<int>(TG_FACT, "round"); }
  int workers() const { return get<int>(TG_FACT, "workers"); }
  int cpus() const { return get<int>(TG_FACT, "cpus"); }
  int gpus() const { return get<int>(TG_FACT, "gpus"); }

  // A plan without packs ends the job. The calls that can be chained to this concern the last pack added.
  Plan& add_pack() { return chain(&tg_host::add_pack); }
  Plan& with(const std::string& name, const std::string& text) {
    return chain(&tg_host::instruct, name.c_str(), text.c_str());
  }
  Plan& with(const std::string& name, Number auto number) { return with(name, text_of(number)); }
  Plan& needing(const std::string& made_file) { return chain(&tg_host::pack_needs, made_file.c_str()); }
  // Its worker then fetches only these parts of the job's inputs.
  Plan& reading(const std::string& input, std::uint64_t offset_bytes, std::uint64_t size) {
    return chain(&tg_host::pack_reads, input.c_str(), offset_bytes, size);
  }
  Plan& reading_no_input() { return chain(&tg_host::pack_reads, nullptr, 0, 0); }
  Plan& dealt(const Dealing& to) {
    return chain(&tg_host::deal_pack, to.shards.data(), static_cast<std::int32_t>(to.shards.size()),
                 to.worker, to.on_gpu ? 1 : 0, to.core_seconds);
  }

  // The next plan step gets the packs' files, those that are kept, and the state.
  void keep(const std::string& made_file) { link().call(&tg_host::keep, made_file.c_str()); }
  void set_state(const std::string& text) { link().call(&tg_host::set_state, text.c_str()); }
  std::string state() const { return get<std::string>(TG_FACT, "state"); }
  // A plan without packs then does not end the job.
  void wait_for_input() { link().call(&tg_host::wait_for_input); }
  // No other step of the job is given the same.
  std::string new_file_name() { return "plan-" + text_of(round()) + '-' + text_of(files_++); }

  Pool pool() const {
    Pool pool{workers(), cpus(), gpus(), get<double>(TG_FACT, "link_bytes_per_second"),
              get<double>(TG_FACT, "pack_seconds")};
    std::istringstream slots(get<std::string>(TG_FACT, "slots"));
    for (Slot slot;
         slots >> slot.worker >> slot.speed >> slot.link_bytes_per_second >> slot.is_gpu >> slot.is_measured;)
      pool.measured.push_back(slot);
    std::istringstream holders(get<std::string>(TG_FACT, "holders"));
    for (std::int64_t worker = 0; holders >> worker;) pool.holders.push_back(worker);
    return pool;
  }

 private:
  template <typename... Arguments>
  Plan& chain(auto function, Arguments... arguments) {
    link().call(function, arguments...);
    return *this;
  }

  int files_ = 0;
  std::uint64_t memory_bytes_ = 0;
};

}  // namespace tg
