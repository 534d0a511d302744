#include "master/scheduler/book.hpp"

#include <algorithm>
#include <utility>

namespace traygrid::scheduler {
namespace {

Rank rank_of(const Job& job) { return {-job.terms().priority, job.terms().id}; }

template <typename Map>
const typename Map::mapped_type* find_in(const Map& map, typename Map::key_type key) {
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

}  // namespace

Book::Book(const Snapshot& snapshot) : last_attempt_(snapshot.last_attempt) {
  for (const Snapshot::Job& stored : snapshot.jobs) jobs_.emplace(stored.terms.id, stored);
  for (const Attempt& attempt : snapshot.open_attempts) {
    Job& job = jobs_.at(attempt.pack.job);
    Pack& pack = job.pack(attempt.pack.index);
    pack.attempts.push_back(attempt.id);
    if (is_live(attempt.phase)) job.set_offered(pack, false);
    index_attempt(attempts_[attempt.id] = attempt);
  }
  for (const auto& [id, job] : jobs_) touch(job);
  touched_.clear();
}

const Job* Book::find_job(JobId id) const { return find_in(jobs_, id); }

const Attempt* Book::find_attempt(AttemptId id) const { return find_in(attempts_, id); }

const std::set<AttemptId>& Book::attempts_of(WorkerId worker) const {
  static const std::set<AttemptId> none;
  const auto* attempts = find_in(by_worker_, worker);
  return attempts != nullptr ? *attempts : none;
}

void Book::add_job(Terms terms, const IndexSet& command_indices) {
  const JobId id = terms.id;
  Job& job = jobs_.emplace(id, std::move(terms)).first->second;
  job.terms().is_planned() ? job.begin_planning() : begin_round(job, {id, 1, command_indices});
  touch(job);
}

AttemptId Book::lease(JobId job, WorkerId worker, Resources resources, Phase phase) {
  Pack& pack = jobs_.at(job).take_pack();
  const AttemptId id{++last_attempt_.value};
  attempts_[id] = {.id = id, .pack = pack.record.id, .worker = worker, .resources = resources};
  pack.attempts.push_back(id);
  move(id, phase);
  return id;
}

void Book::move(AttemptId id, Phase phase) {
  const PackId pack = attempts_.at(id).pack;
  Job& job = jobs_.at(pack.job);
  set_phase(attempts_.at(id), phase);
  refresh_pack(job, job.pack(pack.index));
  touch(job);
}

void Book::settle(const Report& report) {
  Attempt& attempt = attempts_.at(report.attempt);
  Job& job = jobs_.at(attempt.pack.job);
  Pack& pack = job.pack(attempt.pack.index);
  // A lease for a free slot is counted as begun at once, and one in a queue when we hear of it. The worker
  // knows.
  pack.record.attempts += static_cast<int>(report.begun) - static_cast<int>(attempt.begun);
  attempt.begun = report.begun;
  if (report.outcome == Outcome::returned) return move(report.attempt, Phase::returned);

  const bool done = report.outcome == Outcome::done;
  pack.record.worker = attempt.worker;
  pack.record.failures += static_cast<int>(!done);
  job.note_runtime(report.runtime);
  set_phase(attempt, done ? Phase::done : Phase::failed);

  const bool last_try =
      done || report.outcome == Outcome::refused || pack.record.failures > job.terms().retries;
  const PackState ending = done ? PackState::done : PackState::failed;
  const ResultRecord result{report.attempt, pack.record.id, last_try ? ending : PackState::waiting};
  last_try ? close_pack(job, pack, ending) : refresh_pack(job, pack);
  changes_.records.emplace_back(result);
  last_try ? advance(job, ending, report) : touch(job);
}

Book::Changes Book::take_changes() {
  for (const JobId id : std::exchange(touched_, {})) changes_.records.emplace_back(jobs_.at(id).record());
  return std::exchange(changes_, {});
}

void Book::index_attempt(const Attempt& attempt) {
  set_member(by_worker_, attempt.worker, attempt.id, is_open(attempt.phase));
  set_member(queued_, rank_of(jobs_.at(attempt.pack.job)), attempt.id, attempt.phase == Phase::queued);
}

// An attempt that is no longer open is forgotten.
void Book::set_phase(Attempt& attempt, Phase phase) {
  Pack& pack = jobs_.at(attempt.pack.job).pack(attempt.pack.index);
  attempt.phase = phase;
  if (phase == Phase::running || phase == Phase::uploading) {
    pack.record.attempts += static_cast<int>(!std::exchange(attempt.begun, true));
    pack.record.worker = attempt.worker;
  }
  index_attempt(attempt);
  changes_.records.emplace_back(attempt);
  changes_.workers.insert(attempt.worker);
  if (const AttemptId id = attempt.id; !is_open(phase)) {
    std::erase(pack.attempts, id);
    attempts_.erase(id);
  }
}

// An open pack's state follows from its attempts.
void Book::refresh_pack(Job& job, Pack& pack) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(pack.attempts, [&](AttemptId id) { return holds(attempts_.at(id)); });
  };
  const bool held = any([](const Attempt& attempt) { return is_live(attempt.phase); });
  const bool running = any([](const Attempt& attempt) { return is_live(attempt.phase) && attempt.begun; });
  job.set_offered(pack, !held);
  job.set_state(pack, running ? PackState::running : PackState::waiting);
  changes_.work_appeared |= !held;
  changes_.records.emplace_back(pack.record);
}

void Book::close_pack(Job& job, Pack& pack, PackState state) {
  while (!pack.attempts.empty()) {
    Attempt& other = attempts_.at(pack.attempts.back());
    set_phase(other, other.phase == Phase::lapsed ? Phase::lost : Phase::stopped);
  }
  job.set_state(pack, state);
  changes_.records.emplace_back(pack.record);
  job.forget(pack);
}

void Book::begin_round(Job& job, const RoundRecord& round) {
  job.begin_round(round);
  changes_.records.emplace_back(round);
}

// A command's packs stand alone, so the rest go on when one fails. An app cannot do without any of its packs.
void Book::advance(Job& job, PackState last_pack, const Report& report) {
  const bool planned = job.terms().is_planned();
  if (planned && last_pack == PackState::failed) return end_job(job, JobState::failed);
  if (!job.is_round_over()) return touch(job);
  if (!planned) return end_job(job, job.record().packs.failed > 0 ? JobState::failed : JobState::done);
  if (job.is_planning() && report.planned_packs == 0) return end_job(job, JobState::done);

  if (job.is_planning()) {
    begin_round(
        job, {job.terms().id, job.round(), IndexSet::one_to(report.planned_packs), report.pack_memory_bytes});
  } else {
    job.begin_planning();
  }
  touch(job);
}

void Book::end_job(Job& job, JobState state) {
  while (!job.open_packs().empty())
    close_pack(job, job.pack(job.open_packs().begin()->first), PackState::cancelled);
  job.end(state);
  changes_.records.emplace_back(job.record());
  const Rank rank = rank_of(job);
  offering_plans_.erase(rank);
  offering_packs_.erase(rank);
  touched_.erase(rank.job);
  jobs_.erase(rank.job);
}

void Book::touch(const Job& job) {
  const Rank rank = rank_of(job);
  (job.is_planning() ? offering_packs_ : offering_plans_).erase(rank);
  std::set<Rank>& offering = job.is_planning() ? offering_plans_ : offering_packs_;
  if (job.offered() > 0) {
    changes_.work_appeared |= offering.insert(rank).second;
  } else {
    offering.erase(rank);
  }
  touched_.insert(rank.job);
}

}  // namespace traygrid::scheduler
