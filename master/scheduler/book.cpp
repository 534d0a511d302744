#include "master/scheduler/book.hpp"

#include <algorithm>
#include <utility>

namespace traygrid::scheduler {
namespace {

template <typename Map>
const typename Map::mapped_type* find_in(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Keeps no empty sets.
template <typename Key>
void set_member(std::map<Key, std::set<AttemptId>>& index, Key key, AttemptId id, bool member) {
  if (member) {
    index[key].insert(id);
  } else if (const auto found = index.find(key); found != index.end()) {
    found->second.erase(id);
    if (found->second.empty()) index.erase(found);
  }
}

void note_worker(Job& job, Pack& pack, const Attempt& attempt, const Report& report, Time now) {
  pack.record.worker = attempt.worker;
  if (report.outcome == Outcome::done) {
    job.shards.note_result(attempt.pack.index, attempt.worker, job.replicas(), report.runtime, now);
  } else if (std::ranges::count(pack.record.failed_on, attempt.worker) == 0) {
    pack.record.failed_on.push_back(attempt.worker);
  }
}

}  // namespace

const Job* Book::find_job(JobId id) const { return find_in(jobs_, id); }

const Attempt* Book::find_attempt(AttemptId id) const { return find_in(attempts_, id); }

const std::set<AttemptId>& Book::attempts_of(WorkerId worker) const {
  static const std::set<AttemptId> none;
  const auto* attempts = find_in(by_worker_, worker);
  return attempts != nullptr ? *attempts : none;
}

int Book::spare_copies(const Pack& pack) const {
  const auto live = std::ranges::count_if(
      pack.attempts, [&](AttemptId id) { return is_live(attempt(id).phase) && !attempt(id).compares; });
  return static_cast<int>(live + std::ssize(pack.record.votes)) - job(pack.record.id.job).replicas();
}

AttemptId Book::lease(JobId job_id, std::int64_t index, WorkerId worker, Resources resources, Phase phase) {
  Job& job = jobs_.at(job_id);
  Pack& pack = job.pack(index);
  // Each attempt of a plan step is told at least what its first is.
  if (pack.record.is_new && pack.record.id.is_plan()) job.has_news = false;
  const AttemptId id{++last_attempt_.value};
  attempts_[id] = {.id = id,
                   .pack = pack.record.id,
                   .worker = worker,
                   .resources = resources,
                   .phase = Phase::lapsed,  // No count has it yet, so `move` must take it out of none.
                   .compares = job.disputed().contains(index)};
  pack.attempts.push_back(id);
  job.usage.last_lease = shares_.open(job.terms().owner, now_).last_lease = id;
  move(id, phase);
  return id;
}

// A recall comes too late for an attempt that has begun, and any directive for one that has been computed.
void Book::move(AttemptId id, Phase phase) {
  Attempt& attempt = attempts_.at(id);
  const PackId pack = attempt.pack;
  const bool stands = phase == Phase::running && attempt.directive != Directive::recall;
  rewrite(attempt, phase, stands ? attempt.directive : Directive::proceed);
  refresh_pack(jobs_.at(pack.job), open_pack(pack));
}

void Book::direct(AttemptId id, Directive directive) {
  Attempt& attempt = attempts_.at(id);
  if (attempt.directive == directive) return;
  rewrite(attempt, attempt.phase, directive);
  refresh_pack(jobs_.at(attempt.pack.job), open_pack(attempt.pack));
}

PackRecord Book::settle(const Report& report, const MachineMarks& machine, bool may_retry) {
  Attempt& live = attempts_.at(report.attempt);
  Job& job = jobs_.at(live.pack.job);
  Pack& pack = job.pack(live.pack.index);
  // A lease for a free slot is counted as begun at once, and one in a queue when we hear of it. The worker
  // knows.
  if (!live.compares) pack.record.attempts += static_cast<int>(report.begun) - static_cast<int>(live.begun);
  live.begun = report.begun;
  if (report.found_no_room()) pack.no_room_on[live.worker] = live.id;
  if (report.outcome == Outcome::returned) {
    if (report.begun && !report.found_no_room()) ++pack.evictions;
    move(report.attempt, Phase::returned);
    return pack.record;
  }

  const Attempt attempt = live;
  const bool done = report.outcome == Outcome::done;
  rewrite(live, done ? Phase::done : Phase::failed, Directive::proceed);
  ResultRecord result{attempt.id, attempt.pack, PackState::waiting, done && job.replicas() > 1};
  if (!attempt.compares) note_worker(job, pack, attempt, report, now_);
  if (!done) {
    ++pack.record.failures;
    // Another copy that is under way may yet succeed.
    if (!may_retry && (attempt.compares || spare_copies(pack) < 0)) result.state = PackState::failed;
  } else if (!result.voted) {
    result.state = PackState::done;
  } else if (const auto winner = count_vote(pack, attempt, report, machine)) {
    result = {winner->attempt, attempt.pack, PackState::done, true};
    pack.record.worker = winner->worker;
  }

  PackRecord record = pack.record;
  const bool ends = result.state != PackState::waiting;
  ends ? close_pack(job, pack, result.state) : refresh_pack(job, pack);
  if (ends || !done) changes_.records.emplace_back(result);
  if (result.state == PackState::done) pass_result_on(attempt.pack);
  if (ends) advance(job, record.state = result.state, report);
  return record;
}

void Book::note_outlasting(const Attempt& attempt) {
  Job& job = jobs_.at(attempt.pack.job);
  Pack& pack = open_pack(attempt.pack);
  pack.outlasted = std::max(pack.outlasted, time_in_state(attempt.id));
  job.outlasted = std::max(job.outlasted, pack.outlasted);
}

Book::Changes Book::take_changes() {
  for (const JobId id : std::exchange(touched_, {}))
    changes_.records.emplace_back(jobs_.at(id).take_record());
  return std::exchange(changes_, {});
}

// Adds the attempt to each index that it belongs in, or takes it out of all.
void Book::index_attempt(const Attempt& attempt, bool present) {
  Job& job = jobs_.at(attempt.pack.job);
  set_member(by_worker_, attempt.worker, attempt.id, present);
  if (attempt.phase == Phase::queued) set_member(queued_, job.id(), attempt.id, present);
  if (attempt.pack.is_plan() || attempt.compares) return;
  if (is_live(attempt.phase)) job.live_attempts += present ? 1 : -1;
  if (attempt.phase == Phase::uploading && job.terms().execution.has_rounds())
    present ? void(uploading_.insert(attempt.id)) : void(uploading_.erase(attempt.id));
  if (attempt.phase != Phase::running || attempt.directive == Directive::evict) return;

  const std::pair key(job.terms().priority, attempt.id);
  present ? void(underway_.insert(key)) : void(underway_.erase(key));
  if (attempt.is_frozen()) present ? void(frozen_.insert(attempt.id)) : void(frozen_.erase(attempt.id));
  if (attempt.is_running()) count_held(job, attempt.resources, present ? 1 : -1);
}

// An attempt that is no longer open is forgotten.
void Book::rewrite(Attempt& attempt, Phase phase, Directive directive) {
  Pack& pack = open_pack(attempt.pack);
  index_attempt(attempt, false);
  attempt.phase = phase;
  attempt.directive = directive;
  if (phase == Phase::running || phase == Phase::uploading) {
    const bool begins = !std::exchange(attempt.begun, true);
    if (begins && !attempt.compares) {
      ++pack.record.attempts;
      pack.record.worker = attempt.worker;
    }
  }
  changes_.records.emplace_back(attempt);
  changes_.workers.insert(attempt.worker);
  if (const AttemptId id = attempt.id; is_open(phase)) {
    index_attempt(attempt, true);
    since_[id] = now_;
  } else {
    std::erase(pack.attempts, id);
    since_.erase(id);
    attempts_.erase(id);
  }
}

// An open pack's state follows from its attempts.
void Book::refresh_pack(Job& job, Pack& pack) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(pack.attempts, [&](AttemptId id) { return holds(attempt(id)); });
  };
  const bool comparing = any([](const Attempt& each) { return each.compares && is_live(each.phase); });
  const bool running =
      any([](const Attempt& each) { return each.is_running() || each.phase == Phase::uploading; });
  const bool all_voted = std::ssize(pack.record.votes) >= job.replicas();
  const bool wants_worker = spare_copies(pack) < 0 && !job.awaits_input(pack.record.id.index);
  changes_.work_appeared |= job.set_wants(pack, wants_worker, all_voted && !comparing);
  job.set_state(pack, running ? PackState::running : PackState::waiting);
  changes_.records.emplace_back(pack.record);
  pack.record.is_new = false;
  touch(job);
}

void Book::close_pack(Job& job, Pack& pack, PackState state) {
  while (!pack.attempts.empty()) {
    Attempt& other = attempts_.at(pack.attempts.back());
    rewrite(other, other.phase == Phase::lapsed ? Phase::lost : Phase::stopped, Directive::proceed);
  }
  job.set_state(pack, state);
  changes_.records.emplace_back(pack.record);
  job.forget(pack);
}

// Returns the winner, once all replicas have equal parts or a majority has passed a comparison. Parts can
// differ where results agree, so only a comparison shows who is wrong.
std::optional<Vote> Book::count_vote(Pack& pack, const Attempt& attempt, const Report& report,
                                     const MachineMarks& machine) {
  std::vector<Vote>& votes = pack.record.votes;
  const int replicas = job_of(attempt).replicas();
  if (attempt.compares) return votes.at(report.majority.at(0));  // The planner is our own.
  const auto is_own = [&](const Vote& vote) { return vote.speaks_for(attempt.worker, machine); };
  if (std::ssize(votes) >= replicas || std::ranges::any_of(votes, is_own)) return std::nullopt;

  votes.push_back({attempt.id, attempt.worker, report.digest, machine});
  changes_.records.emplace_back(VoteRecord{attempt.id, attempt.pack});
  const bool unanimous = std::ranges::count(votes, report.digest, &Vote::digest) == replicas;
  return unanimous ? std::optional(votes.front()) : std::nullopt;
}

}  // namespace traygrid::scheduler
