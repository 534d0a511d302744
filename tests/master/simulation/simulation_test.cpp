// A lab's bad day, replayed from a seed: messages are lost, repeated and late, commits fail, workers and the
// master crash, disks fill up and rot, the master is restored from a backup, owners come and go, and an admin
// meddles. Safety is checked after every step. Then the faults cease, and all work must finish with the right
// bytes.
//
// TRAYGRID_SEEDS=10000 runs more seeds, and TRAYGRID_FIRST_SEED says where they begin.

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "common/crypto/sha256.hpp"
#include "common/os/host.hpp"
#include "common/protocol/program.hpp"
#include "master/scheduler/explain.hpp"
#include "master/store/feeds.hpp"
#include "master/store/job_views.hpp"
#include "tests/master/simulation/auditor.hpp"
#include "tests/master/simulation/machine.hpp"

namespace traygrid::simulation {
namespace {

using namespace std::chrono_literals;

constexpr Time step = 1s;
constexpr Time stormy_time = 2min;
constexpr Time patience = 3h;
constexpr int workers = 4;
constexpr std::size_t jobs = 5;
constexpr std::int64_t doomed_index = 7;  // Fails everywhere.

class Lab {
 public:
  explicit Lab(unsigned long seed) : random_(seed) {
    master_.commit_fails = [this] { return stormy(0.01); };
    for (int id = 0; id <= workers; ++id) {
      const int cpus = id == 1 ? 2 : pick(1, 3);
      Machine& machine = machines_.emplace_back(WorkerId{id}, cpus, master_, surroundings_of({id}));
      while (!machine.is_running()) machine.start_up(now_);
    }
  }

  void run() {
    for (; now_ < stormy_time; now_ += step) advance();
    for (int id = 1; id <= workers; ++id) master_.order(scheduler::SetMode{{id}, scheduler::Mode::enabled});
    for (const JobId job : submitted_) master_.order(scheduler::Resume{job});
    master_.room_bytes = UINT64_MAX;
    for (Machine& machine : machines_) {
      machine.is_disk_full = false;
      machine.set_owner_present(false);
    }
    do {
      for (; !is_all_done(); now_ += step) {
        REQUIRE_MESSAGE(now_ < patience, "the work never finishes", describe_unfinished_jobs());
        advance();
      }
      master_.scrub();
    } while (!is_all_done());
    master_.keep_house();
    auditor_.check_outcome();
  }

 private:
  int pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  bool chance(double probability) {
    return static_cast<double>(random_()) < probability * std::mt19937::max();
  }
  bool stormy(double probability) { return now_ < stormy_time && chance(probability); }

  // A machine that sleeps neither sends nor receives.
  Surroundings surroundings_of(WorkerId id) {
    return {.fate_of = std::bind_front(&Lab::fate_of, this, pick(1, 4)),
            .transmit =
                [this, id](const std::function<void()>& deliver) {
                  transmit([this, id, deliver] {
                    if (now_ >= asleep_until_[id]) deliver();
                  });
                },
            .note_accepted = std::bind_front(&Auditor::note_accepted, &auditor_)};
  }

  Fate fate_of(int slowness, const Lease& lease) {
    return {.runtime = stormy(0.02) ? 10min : step * pick(0, 3) * slowness,
            .fails = (lease.index == doomed_index && lease.rivals.empty()) || stormy(0.05),
            .is_unacceptable = stormy(0.01)};
  }

  std::string describe_unfinished_jobs() const {
    std::string text;
    for (const auto& [id, job] : master_.scheduler().book().jobs())
      text +=
          fmt::format("; job {}, of {}: {}", id, job.terms().app, explain(master_.scheduler(), job).reason);
    return text;
  }

  bool is_all_done() const {
    return master_.scheduler().book().jobs().empty() &&
           std::ranges::all_of(machines_, [](const Machine& machine) {
             return machine.is_running() && !machine.holds_packs() &&
                    machine.disk.lower_bound("outbox/") == machine.disk.end();
           });
  }

  // Returns nothing if the master has not stored it.
  std::optional<File> upload_input(const std::string& name) {
    const std::string bytes = fmt::format("input {}", pick(1, 8));
    const Part blob{sha256(bytes), bytes.size()};
    return master_.put_blob({0}, blob.sha256, bytes) ? std::nullopt : std::optional(File{name, {blob}});
  }

  void submit() {
    store::NewJob job{.owner = chance(0.5) ? "ada" : "bob"};
    Submission& spec = job.submission;
    spec.app = chance(0.3) ? "app" : chance(0.25) ? function_app().name : "command";
    spec.name = std::to_string(random_());
    for (int left = pick(0, 2); left > 0; --left) {
      if (auto input = upload_input(fmt::format("input-{}", left))) spec.inputs.push_back(std::move(*input));
    }
    if (spec.app == "command" && chance(0.2)) spec.checkpoint = {"state"};
    if (!has_outputs(spec.app)) spec.array = IndexSet::one_to(pick(1, 25));
    if (chance(0.3))
      spec.needs = {.cpus = pick(1, 2), .memory_bytes = static_cast<std::uint64_t>(pick(0, 70))};
    if (chance(0.4)) spec.needs.shares = {{"/lab"}};
    spec.priority = pick(0, 2);
    if (chance(0.2)) spec.max_running = pick(1, 3);
    spec.replicas = chance(0.2) ? 2 : 1;
    spec.duplicates = chance(0.7);
    if (spec.replicas > 1) spec.needs.cpus = 1;  // Two machines are sure to fit that.
    if (spec.app == "app" && (spec.replicas == 1 || spec.needs.shares.empty()) && chance(0.4))
      spec.feed = FeedTerms{step * pick(5, 60)};
    while (!submitted_.empty() && chance(0.2)) spec.after.push_back(pick_job());
    while (!submitted_.empty() && spec.app == "command" && spec.job_inputs.size() < 2 && chance(0.4))
      take_result_of(pick_job(), spec);
    if (const auto id = master_.submit(job)) auditor_.note_job(submitted_.emplace_back(*id), spec);
  }

  // Only some packs make the file out-N.
  void take_result_of(JobId source, Submission& job) {
    const Submission& earlier = auditor_.job(source);
    if (has_outputs(earlier.app)) return;
    if (earlier.indices().size() < job.indices().size()) job.array = earlier.array;
    const std::array paths = job.job_inputs.empty()
                                 ? std::array{"{index}/stdout", "1/stdout"}
                                 : std::array{"{index}/out-{index}", "{index}/out-{index}"};
    job.job_inputs.push_back(fmt::format("job:{}/{}", source, paths.at(pick(0, 1))));
  }

  JobId pick_job() { return submitted_.at(pick(0, static_cast<int>(submitted_.size()) - 1)); }

  // The request may repeat an earlier one, or leave a gap.
  void add_calls(JobId job) {
    const auto status = store::find_job(master_.database(), job);
    if (!status) return;
    MorePacks packs{.first = status->packs.total + pick(0, 2)};
    packs.inputs.resize(pick(1, 2));
    master_.add_packs(job, packs);
  }

  // The request may repeat an earlier one, or leave a gap. A feed that it never closes meets its time-out.
  void feed(JobId job) {
    const auto status = store::find_feed(master_.database(), job);
    if (!status) return;
    MorePieces more{.first = std::max<std::int64_t>(0, status->pieces + pick(-1, 1)), .close = chance(0.05)};
    Blobs blobs;
    for (int left = pick(0, 3); left > 0; --left)
      more.pieces.push_back(piece_of(job, *more.first + std::ssize(more.pieces), blobs));
    for (const auto& [name, bytes] : blobs) master_.put_blob({0}, name, bytes);
    master_.feed(job, more);
  }

  // No cap is too low for a pack.
  void allot(const std::string& user) {
    Allotment allotment{.weight = static_cast<double>(pick(1, 3))};
    if (chance(0.5)) allotment.max_cores = pick(2, 4);
    master_.order(scheduler::SetAllotment{user, allotment});
  }

  void meddle() {
    if (submitted_.empty()) return;
    const JobId job = pick_job();
    const WorkerId worker{pick(1, workers)};
    if (stormy(0.03)) master_.order(scheduler::Pause{job});
    if (stormy(0.05)) master_.order(scheduler::Resume{job});
    if (stormy(0.03)) master_.order(scheduler::SetPriority{job, pick(0, 2)});
    if (stormy(0.003)) master_.order(scheduler::Cancel{job});
    if (stormy(0.002)) {
      auditor_.note_deletion(job);
      master_.delete_job(job);
    }
    if (stormy(0.03)) master_.order(scheduler::SetMode{worker, static_cast<scheduler::Mode>(pick(0, 2))});
    if (stormy(0.03)) master_.retry(job);
    if (stormy(0.2)) add_calls(job);
    if (stormy(0.7)) feed(job);
    if (stormy(0.05)) allot(chance(0.5) ? "ada" : "bob");
  }

  // A message arrives never, once or twice, and perhaps long after its lease has run out.
  void transmit(const std::function<void()>& deliver) {
    if (stormy(0.1)) return;
    network_.emplace(now_ + (stormy(0.1) ? step * pick(1, 40) : 0s), deliver);
    if (stormy(0.1)) network_.emplace(now_ + step * pick(0, 40), deliver);
  }

  void flip_a_bit(std::string& bytes) {
    char& byte = bytes.at(pick(0, static_cast<int>(bytes.size()) - 1));
    byte = static_cast<char>(byte ^ (1 << pick(0, 7)));
  }

  // One of the files is removed, or one bit in it flips. Returns its name.
  std::string damage(std::map<std::string, std::string>& files) {
    const auto file = std::next(files.begin(), pick(0, static_cast<int>(files.size()) - 1));
    std::string name = file->first;
    file->second.empty() || chance(0.3) ? void(files.erase(file)) : flip_a_bit(file->second);
    return name;
  }

  void harm_the_masters_storage() {
    if (stormy(rot_) && !master_.disk.empty()) auditor_.note_harmed_blob(damage(master_.disk));
    if (stormy(rot_)) {
      master_.change_a_record(random_(), [&](JobId job, std::string& text) {
        auditor_.note_harmed_record(job, text);
        flip_a_bit(text);
      });
    }
    if (stormy(0.02)) master_.room_bytes = chance(0.5) ? pick(0, 200) : UINT64_MAX;
  }

  // No connection outlasts a restore.
  void run_the_masters_chores() {
    if (chance(0.1)) master_.keep_house();
    if (stormy(0.02)) master_.scrub();
    if (stormy(0.01) && master_.back_up()) auditor_.note_backup();
    if (stormy(0.01) && master_.restore()) {
      auditor_.note_restore();
      network_.clear();
    }
  }

  void work(Machine& machine) {
    if (stormy(0.005)) machine.crash();
    if (stormy(0.05) && !machine.disk.empty()) damage(machine.disk);
    if (stormy(machine.is_disk_full ? 0.1 : 0.005)) machine.is_disk_full = !machine.is_disk_full;
    if (stormy(0.005)) asleep_until_[machine.id()] = now_ + step * pick(1, 60);
    if (now_ < asleep_until_[machine.id()]) return;
    if (!machine.is_running() && chance(0.2)) machine.start_up(now_);
    machine.advance(now_, step);
    if (stormy(0.1)) machine.set_owner_present(machine.id() != WorkerId{0} && chance(0.1));
    if (stormy(0.003)) machine.shut_down();
  }

  void deliver_all() {
    while (!network_.empty() && network_.begin()->first <= now_)
      network_.extract(network_.begin()).mapped()();
  }

  void advance() {
    if (stormy(0.01)) master_.crash();
    master_.tick(now_);
    harm_the_masters_storage();
    run_the_masters_chores();
    if (submitted_.size() < jobs && stormy(0.15)) submit();
    meddle();
    for (Machine& machine : machines_) work(machine);
    deliver_all();
    auditor_.check_safety();
  }

  std::mt19937 random_;
  double rot_ = std::array{0.0, 0.01, 0.05}.at(pick(0, 2));  // How often the master's storage is harmed.
  Time now_{};
  Master master_{workers};
  Auditor auditor_{master_};
  std::deque<Machine> machines_;
  std::map<WorkerId, Time> asleep_until_;
  std::multimap<Time, std::function<void()>> network_;
  std::vector<JobId> submitted_;
};

TEST_CASE("no acknowledged result is lost, none counts twice, and all work finishes") {
  const unsigned long seeds = std::stoul(environment_variable("TRAYGRID_SEEDS").value_or("300"));
  const unsigned long first = std::stoul(environment_variable("TRAYGRID_FIRST_SEED").value_or("1"));
  for (unsigned long seed = first; seed < first + seeds; ++seed) {
    CAPTURE(seed);
    Lab(seed).run();
  }
}

}  // namespace
}  // namespace traygrid::simulation
