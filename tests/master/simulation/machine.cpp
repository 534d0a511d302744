#include "tests/master/simulation/machine.hpp"

#include <doctest/doctest.h>

#include "common/crypto/sha256.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/program.hpp"
#include "worker/runner/core/room.hpp"

namespace traygrid::simulation {
namespace {

using namespace std::chrono_literals;

constexpr Time upload_patience = 10s;

std::string folder_of(AttemptId attempt) { return fmt::format("outbox/{}/", attempt); }
std::string record_of(AttemptId attempt) { return fmt::format("outbox/{}.json", attempt); }

}  // namespace

agent::Time Machine::clock() const { return agent::Time(1h + now_); }

Hardware Machine::hardware() const {
  Hardware hardware{.cpus = cpus_, .memory_bytes = 100, .paths = {{}}};
  if (!has_gpu) return hardware;
  ComputePath& path = hardware.paths.emplace_back();
  path.backend = Backend::cuda;
  path.gpu = true;
  path.identity = hardware.gpus.emplace_back().identity = "card";
  return hardware;
}

void Machine::start_up(Time now) {
  now_ = now;
  const Hello hello{.session = std::to_string(++sessions_),
                    .profile = {.name = fmt::format("w{}", id_),
                                .hardware = hardware(),
                                .apps = {{"app", 1}},
                                .shares = {share},
                                .machine = marks}};
  core_.emplace(clock(), agent::Role{.planner = is_planner()}, hello,
                agent::Ports{*this, *this, *this, *this, *this});
  bool is_welcome = false;
  master_.hello(id_, core_->hello(), [&](const std::optional<Error>& error) { is_welcome = !error; });
  is_welcome ? take_turn() : crash();
}

// It does not wait for the reply to its farewell.
void Machine::shut_down() {
  if (!core_) return;
  core_->begin_leaving(clock());
  const SyncRequest farewell = core_->farewell(clock());
  for (const Result& result : farewell.results) check_report(result);
  lab_.transmit([this, farewell] { master_.sync(id_, farewell, [](const auto& /*outcome*/) {}); });
  core_->save_results(clock());
  crash();
}

void Machine::crash() {
  core_.reset();
  runners_.clear();
  fetches_.clear();
  checks_.clear();
  uploads_.clear();
  calls_.clear();
}

void Machine::set_owner_present(bool present) {
  if (!core_) return;
  const auto withheld = present ? std::optional(Withholding{.reason = "its owner is there"}) : std::nullopt;
  core_->on_conditions(clock(), {.withheld = withheld, .offered = hardware(), .present = hardware()});
  take_turn();
}

// Each handler may make the core cancel what is next in line, so the lines are looked at afresh.
void Machine::advance(Time now, Time step) {
  now_ = now;
  if (!core_) return;
  const auto is_overdue = [&](const auto& call) { return call.second.deadline <= now; };
  for (auto late = calls_.end(); (late = std::ranges::find_if(calls_, is_overdue)) != calls_.end();)
    calls_.extract(late).mapped().fail(unavailable("the master does not answer"));
  while (!checks_.empty()) {
    const auto check = checks_.extract(checks_.begin());
    core_->on_inputs_checked(clock(), check.key(), check.mapped());
  }
  for (const auto& [attempt, blobs] : std::exchange(fetches_, {})) {
    if (go_on_fetching(attempt, blobs)) fetches_[attempt] = blobs;
  }
  run_packs(step);
  take_turn();
  while (!uploads_.empty()) {
    const auto upload = uploads_.extract(uploads_.begin());
    send_blob(upload.key(), upload.mapped());
  }
}

void Machine::take_turn() {
  core_->advance(clock());
  core_->check_invariants();
  REQUIRE_MESSAGE(!core_->expulsion(), "the master takes a worker for a copy of itself");
  int busy_cpus = 0;
  for (const auto& [attempt, runner] : runners_) {
    REQUIRE(core_->packs().at(attempt).has_runner());
    if (!runner.frozen && !runner.dismissed) busy_cpus += runner.lease.resources.cpus;
  }
  REQUIRE(busy_cpus <= cpus_);
}

void Machine::start(const JobBrief& job, const Lease& lease, const runner::Seat& /*seat*/, bool late_blobs) {
  REQUIRE_MESSAGE((late_blobs || !fetches_.contains(lease.attempt)), "a pack begins without its inputs");
  const Fate fate = lab_.fate_of(lease);
  REQUIRE(runners_.emplace(lease.attempt, Runner{job, lease, fate}).second);
  truths_[lease.attempt] = {
      {lease.job, lease.round, lease.index}, compute(job, lease, fate.flaw).result, fate};
}

void Machine::run_packs(Time step) {
  for (auto next = runners_.begin(); next != runners_.end();) {
    Runner& runner = next++->second;
    const AttemptId attempt = runner.lease.attempt;
    if (runner.frozen) continue;
    runner.spent += step;
    if (!runner.dismissed && (runner.spent < runner.fate.runtime || fetches_.contains(attempt))) continue;
    std::optional<Output> output = end_of(runner);
    if (!output) continue;
    if (is_disk_full && !output->blobs.empty())
      output = {{.attempt = attempt, .error = std::string(runner::lack_of_room)}};
    for (const auto& [name, bytes] : output->blobs) disk[folder_of(attempt) + name] = bytes;
    output->result.runtime = runner.fate.runtime;
    runners_.erase(attempt);
    core_->on_result(clock(), std::move(output->result));
  }
}

// Returns nothing if the pack must go on waiting for a blob. As in truth, a command's runner notices a
// damaged blob, an app's computes on it, and the master's own worker asks the master.
std::optional<Output> Machine::end_of(const Runner& runner) {
  const AttemptId attempt = runner.lease.attempt;
  if (runner.dismissed) return save_state(runner.lease);
  std::string wrong_bytes = runner.fate.flaw;
  for (const Part& blob : blobs_read_by(runner.job, runner.lease)) {
    if (is_planner()) {
      const auto bytes = master_.get_blob(id_, blob);
      const Error* error = std::get_if<Error>(&bytes);
      if (error != nullptr && error->retry_can_help()) return std::nullopt;
      if (error != nullptr)
        return Output{{.attempt = attempt, .error = error->what(), .lost_blob = blob.sha256}};
    } else if (!is_cached(blob)) {
      const auto file = disk.find("cache/" + blob.sha256);
      if (file == disk.end() || !has_outputs(runner.job.app))
        return Output{{.attempt = attempt, .error = "this machine's copy of an input is damaged"}};
      wrong_bytes += file->second;
    }
  }
  if (runner.fate.fails) return Output{{.attempt = attempt, .error = "exit status 1", .exit_code = 1}};
  return compute(runner.job, runner.lease, wrong_bytes);
}

std::optional<std::string> Machine::read_sound(const std::string& path, const Part& blob) const {
  const auto file = disk.find(path);
  return file != disk.end() && sha256(file->second) == blob.sha256 ? std::optional(file->second)
                                                                   : std::nullopt;
}

// Returns true if it must be tried again.
bool Machine::go_on_fetching(AttemptId attempt, const std::vector<Part>& blobs) {
  for (const Part& blob : blobs) {
    if (is_cached(blob)) continue;
    const auto bytes = master_.get_blob(id_, blob);
    if (const Error* error = std::get_if<Error>(&bytes)) {
      if (!error->retry_can_help()) core_->on_inputs_failed(clock(), attempt, error->what(), blob.sha256);
      return error->retry_can_help();
    }
    if (is_disk_full) {
      core_->on_inputs_failed(clock(), attempt, std::string(runner::lack_of_room));
      return false;
    }
    disk["cache/" + blob.sha256] = std::get<std::string>(bytes);
  }
  core_->on_inputs_ready(clock(), attempt);
  return false;
}

void Machine::check(AttemptId attempt, agent::Inputs inputs, bool /*has_failed*/) {
  checks_[attempt] = std::ranges::all_of(inputs.blobs, [&](const Part& blob) { return is_cached(blob); });
}

void Machine::release(AttemptId attempt) {
  fetches_.erase(attempt);
  checks_.erase(attempt);
}

// `serve` runs on the master, and what it responds with runs here, unless the call has ended by then.
void Machine::call(Call call, const std::function<void(const Respond&)>& serve) {
  const int number = ++calls_made_;
  calls_[number] = std::move(call);
  const Respond respond = [this, number](const Task& conclude) {
    lab_.transmit([this, number, conclude] {
      if (calls_.erase(number) == 0) return;
      conclude();
      take_turn();
    });
  };
  lab_.transmit([serve, respond] { serve(respond); });
}

void Machine::sync(SyncRequest request, Time patience) {
  bool is_unacceptable = false;
  for (const Result& result : request.results) {
    check_report(result);
    is_unacceptable |= result.outcome == Outcome::done && truths_.at(result.attempt).fate.is_unacceptable;
  }
  const auto fail = [this, sequence = request.sequence](const Error& error) {
    core_->on_sync_failed(clock(), sequence, error);
  };
  const auto sent = std::make_shared<const SyncRequest>(std::move(request));
  call({.deadline = now_ + patience, .fail = fail},
       [this, sent, fail, is_unacceptable](const Respond& respond) {
         if (is_unacceptable)
           return respond([fail] { fail({Error::Kind::too_large, "the request is too large"}); });
         master_.sync(id_, *sent, [this, sent, fail, respond](const std::variant<SyncReply, Error>& outcome) {
           respond([this, sent, fail, outcome] {
             const auto* reply = std::get_if<SyncReply>(&outcome);
             reply != nullptr ? take_reply(*sent, *reply) : fail(std::get<Error>(outcome));
           });
         });
       });
}

// Only damage that strikes one pack again and again may be counted against it.
void Machine::check_report(const Result& result) const {
  if (result.outcome == Outcome::returned || !result.lost_blob.empty()) return;
  REQUIRE_MESSAGE(truths_.contains(result.attempt), "a pack that never ran is blamed: ", result.error);
  const Truth& truth = truths_.at(result.attempt);
  if (result.outcome == Outcome::failed) {
    const bool is_deserved = truth.fate.fails || truth.fate.is_unacceptable ||
                             result.error.find("again and again") != std::string::npos;
    REQUIRE_MESSAGE(is_deserved, "a pack pays for a fault of its machine: ", result.error);
    return;
  }
  Result untimed = result;
  untimed.runtime = untimed.waited = {};
  REQUIRE_MESSAGE(to_json(untimed) == to_json(truth.result), "a wrong result is sent");
}

void Machine::take_reply(const SyncRequest& request, const SyncReply& reply) {
  for (const Receipt& receipt : reply.receipts) {
    const auto result = std::ranges::find(request.results, receipt.attempt, &Result::attempt);
    if (receipt.verdict == Verdict::accepted && result != request.results.end() &&
        truths_.contains(receipt.attempt))
      lab_.note_accepted(truths_.at(receipt.attempt).pack, *result);
  }
  core_->on_reply(clock(), request.sequence, reply);
}

void Machine::send_blob(AttemptId attempt, const Part& blob) {
  const std::optional<std::string> bytes = read_sound(folder_of(attempt) + blob.sha256, blob);
  if (!bytes) return core_->on_result_damaged(clock(), attempt, "a blob is damaged or missing");
  const auto fail = [this, attempt, blob](const Error& error) {
    core_->on_upload_failed(clock(), attempt, blob, error);
  };
  call({attempt, now_ + upload_patience, fail}, [this, attempt, blob, bytes, fail](const Respond& respond) {
    respond([this, attempt, blob, fail, error = master_.put_blob(id_, blob.sha256, *bytes)] {
      error ? fail(*error) : core_->on_uploaded(attempt, blob, {blob});
    });
  });
}

void Machine::cancel(AttemptId attempt) {
  uploads_.erase(attempt);
  std::erase_if(calls_, [&](const auto& call) { return call.second.attempt == attempt; });
}

void Machine::resupply(const Part& blob) {
  if (const auto bytes = read_sound("cache/" + blob.sha256, blob))
    lab_.transmit([this, blob, bytes] { master_.put_blob(id_, blob.sha256, *bytes); });
}

std::map<AttemptId, std::string> Machine::load() {
  std::map<AttemptId, std::string> records;
  std::set<AttemptId> orphans;
  for (const auto& [path, bytes] : disk) {
    if (!path.starts_with("outbox/")) continue;
    const AttemptId attempt{std::stoll(path.substr(path.find('/') + 1))};
    if (path == record_of(attempt)) records[attempt] = bytes;
    if (!disk.contains(record_of(attempt))) orphans.insert(attempt);
  }
  for (const AttemptId attempt : orphans) remove(attempt);
  return records;
}

// A full disk takes half of the record.
bool Machine::save(AttemptId attempt, const std::string& record) {
  disk[record_of(attempt)] = is_disk_full ? record.substr(0, record.size() / 2) : record;
  return !is_disk_full;
}

void Machine::remove(AttemptId attempt) {
  disk.erase(record_of(attempt));
  const std::string folder = folder_of(attempt);
  for (auto file = disk.lower_bound(folder); file != disk.end() && file->first.starts_with(folder);)
    file = disk.erase(file);
}

}  // namespace traygrid::simulation
