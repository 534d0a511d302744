#include "master/scheduler/job.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace traygrid::scheduler {

Job::Job(Terms terms) : terms_(std::move(terms)), asked_memory_bytes_(terms_.needs.memory_bytes) {}

Job::Job(const Snapshot::Job& stored) : Job(stored.terms) {
  round_ = stored.record.round - 1;
  stored.round ? begin_round(*stored.round) : begin_planning();
  counts_ = stored.record.packs;
  paused = stored.record.state == JobState::paused;
  terms_.priority = stored.record.priority;
  for (const PackRecord& record : stored.open_packs) open_[record.id.index] = {.record = record};
  if (stored.last_index) next_fresh_ = indices_.after(*stored.last_index);
  // Earlier rounds have no unfinished packs, so those that are not open are this round's fresh ones.
  fresh_ = (planning_ ? 1 : counts_.waiting + counts_.running) - std::ssize(open_);
}

JobRecord Job::record() const {
  const bool plan_runs =
      planning_ && !open_.empty() && open_.begin()->second.record.state == PackState::running;
  const bool is_at_work = counts_.running > 0 || plan_runs || terms_.awaited_child;
  const JobState unfinished = is_at_work ? JobState::running : JobState::waiting;
  JobRecord record{terms_.id, ending_.value_or(paused ? JobState::paused : unfinished), round_, counts_,
                   terms_.priority};
  record.has_family = terms_.parent || terms_.awaited_child;
  record.waits_for_input = waits_for_input && !ending_;
  if (ending_) record.packs.cancelled += std::exchange(record.packs.waiting, 0);
  return record;
}

JobRecord Job::take_record() {
  JobRecord now = record();
  const std::tuple facts(now.state, now.round, now.priority, now.waits_for_input);
  now.only_counts_changed = std::exchange(last_recorded_, facts) == facts;
  return now;
}

bool Job::awaits_input(std::int64_t index) const {
  return std::ranges::any_of(terms_.upstream, [&](const Upstream& source) { return source.lacks(index); });
}

std::optional<std::int64_t> Job::pack_to_pass_over() const {
  const auto has_gone_past = [&](const Upstream& source) { return source.reached >= *next_fresh_; };
  const bool is_in_the_way =
      next_fresh_ && awaits_input(*next_fresh_) && std::ranges::all_of(terms_.upstream, has_gone_past);
  return is_in_the_way ? next_fresh_ : std::nullopt;
}

void Job::note_result_of(const PackId& upstream_pack) {
  const std::int64_t done = upstream_pack.index;
  Upstream& source = *std::ranges::find(terms_.upstream, upstream_pack.job, &Upstream::job);
  for (auto index = indices_.after(source.reached); index && *index < done; index = indices_.after(*index))
    source.unfinished.insert(*index);
  source.unfinished.erase(done);
  source.reached = std::max(source.reached, done);
}

void Job::begin_planning() {
  ++round_;
  planning_ = true;
  shards.end_round();
  indices_ = {};
  next_fresh_ = plan_index;
  fresh_ = 1;
  outlasted = {};
}

void Job::begin_round(const RoundRecord& round) {
  assert(is_round_over());
  round_ = round.round;
  planning_ = false;
  indices_ = round.indices;
  next_fresh_ = indices_.first();
  fresh_ = indices_.size();
  counts_.total += fresh_;
  counts_.waiting += fresh_;
  terms_.needs.memory_bytes = std::max(asked_memory_bytes_, round.pack_memory_bytes);
  pace.work = {};
  outlasted = {};
}

void Job::add_packs(std::int64_t count) {
  next_fresh_ = next_fresh_.value_or(counts_.total + 1);
  fresh_ += count;
  counts_.total += count;
  counts_.waiting += count;
  indices_ = IndexSet::one_to(counts_.total);
}

Pack& Job::pack(std::int64_t index) {
  if (index != next_fresh_) return open_.at(index);
  next_fresh_ = indices_.after(index);
  --fresh_;
  return open_[index] = {.record = {.id = {terms_.id, round_, index}, .is_new = true}};
}

bool Job::set_wants(const Pack& pack, bool worker, bool comparison) {
  const std::int64_t index = pack.record.id.index;
  if (!worker) offered_again_.erase(index);
  if (!comparison) disputed_.erase(index);
  return (worker && offered_again_.insert(index).second) || (comparison && disputed_.insert(index).second);
}

void Job::set_state(Pack& pack, PackState state) {
  count(std::exchange(pack.record.state, state), -1);
  count(state, +1);
}

void Job::forget(const Pack& pack) {
  set_wants(pack, false, false);
  open_.erase(std::int64_t{pack.record.id.index});
}

void Job::count(PackState state, std::int64_t change) {
  if (planning_) return;
  switch (state) {
    case PackState::waiting: counts_.waiting += change; break;
    case PackState::running: counts_.running += change; break;
    case PackState::done: counts_.done += change; break;
    case PackState::failed: counts_.failed += change; break;
    case PackState::cancelled: counts_.cancelled += change; break;
  }
}

}  // namespace traygrid::scheduler
