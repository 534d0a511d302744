// A lab's bad day, replayed from a seed: messages are lost, repeated and late, commits fail, workers and the
// master crash, workers' disks fill up and rot, owners come and go, and an admin meddles. Safety is checked
// after every step. Then the faults cease, and all work must finish.
//
// TRAYGRID_SEEDS=10000 runs more seeds.

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "common/crypto/sha256.hpp"
#include "common/os/host.hpp"
#include "tests/master/simulation/machine.hpp"

namespace traygrid::simulation {
namespace {

using namespace std::chrono_literals;

constexpr Time step = 1s;
constexpr Time stormy_time = 2min;
constexpr Time patience = 3h;
constexpr int workers = 4;
constexpr int jobs = 5;
constexpr std::int64_t doomed_index = 7;  // Fails everywhere.

class Lab {
 public:
  explicit Lab(unsigned seed) : random_(seed) {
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
    for (int id = 1; id <= submitted_; ++id) master_.order(scheduler::Resume{{id}});
    for (Machine& machine : machines_) {
      machine.is_disk_full = false;
      machine.set_owner_present(false);
    }
    for (; !master_.scheduler().book().jobs().empty() || !are_machines_clear(); now_ += step) {
      REQUIRE_MESSAGE(now_ < patience, "the work never finishes");
      advance();
    }
    CHECK(count("SELECT count(*) FROM jobs WHERE ended_at IS NULL") == 0);
    CHECK(count("SELECT count(*) FROM attempts") == 0);
  }

 private:
  int pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  bool chance(double probability) {
    return static_cast<double>(random_()) < probability * std::mt19937::max();
  }
  bool stormy(double probability) { return now_ < stormy_time && chance(probability); }
  std::int64_t count(const char* sql) { return master_.database().one<std::int64_t>(sql).value(); }

  // A machine that sleeps neither sends nor receives.
  Surroundings surroundings_of(WorkerId id) {
    return {.fate_of = std::bind_front(&Lab::fate_of, this, pick(1, 4)),
            .transmit =
                [this, id](const std::function<void()>& deliver) {
                  transmit([this, id, deliver] {
                    if (now_ >= asleep_until_[id]) deliver();
                  });
                },
            .note_accepted = std::bind_front(&Lab::note_accepted, this)};
  }

  Fate fate_of(int slowness, const Lease& lease) {
    return {.runtime = stormy(0.02) ? 10min : step * pick(0, 3) * slowness,
            .fails = (lease.index == doomed_index && lease.rivals.empty()) || stormy(0.05),
            .is_unacceptable = stormy(0.01)};
  }

  bool are_machines_clear() const {
    return std::ranges::all_of(machines_, [](const Machine& machine) {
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
    spec.app = chance(0.3) ? "app" : "command";
    spec.name = std::to_string(random_());
    for (int left = pick(0, 2); left > 0; --left) {
      if (auto input = upload_input(fmt::format("input-{}", left))) spec.inputs.push_back(std::move(*input));
    }
    if (spec.is_command() && chance(0.2)) spec.checkpoint = {"state"};
    if (spec.is_command()) spec.array = IndexSet::one_to(pick(1, 25));
    if (chance(0.3))
      spec.needs = {.cpus = pick(1, 2), .memory_bytes = static_cast<std::uint64_t>(pick(0, 70))};
    if (chance(0.4)) spec.needs.shares = {{"/lab"}};
    spec.priority = pick(0, 2);
    spec.replicas = chance(0.2) ? 2 : 1;
    spec.duplicates = chance(0.7);
    if (spec.replicas > 1) spec.needs.cpus = 1;  // Two machines are sure to fit that.
    if (submitted_ > 0 && chance(0.2)) spec.after = JobId{pick(1, submitted_)};
    if (master_.submit(job)) replicated_[{++submitted_}] = spec.replicas > 1;
  }

  void meddle() {
    const JobId job{pick(1, jobs)};
    const WorkerId worker{pick(1, workers)};
    if (stormy(0.03)) master_.order(scheduler::Pause{job});
    if (stormy(0.05)) master_.order(scheduler::Resume{job});
    if (stormy(0.03)) master_.order(scheduler::SetPriority{job, pick(0, 2)});
    if (stormy(0.003)) master_.order(scheduler::Cancel{job});
    if (stormy(0.03)) master_.order(scheduler::SetMode{worker, static_cast<scheduler::Mode>(pick(0, 2))});
    if (stormy(0.03)) master_.retry(job);
  }

  // A message arrives never, once or twice, and perhaps long after its lease has run out.
  void transmit(const std::function<void()>& deliver) {
    if (stormy(0.1)) return;
    network_.emplace(now_ + (stormy(0.1) ? step * pick(1, 40) : 0s), deliver);
    if (stormy(0.1)) network_.emplace(now_ + step * pick(0, 40), deliver);
  }

  // One of the files is removed, or one bit in it flips.
  void damage(std::map<std::string, std::string>& files) {
    if (files.empty()) return;
    const auto file = std::next(files.begin(), pick(0, static_cast<int>(files.size()) - 1));
    if (file->second.empty() || chance(0.3)) {
      files.erase(file);
      return;
    }
    char& byte = file->second[pick(0, static_cast<int>(file->second.size()) - 1)];
    byte = static_cast<char>(byte ^ (1 << pick(0, 7)));
  }

  void work(Machine& machine) {
    if (stormy(0.005)) machine.crash();
    if (stormy(0.05)) damage(machine.disk);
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
    if (submitted_ < jobs && stormy(0.15)) submit();
    meddle();
    for (Machine& machine : machines_) work(machine);
    deliver_all();
    check_safety();
  }

  void note_accepted(const PackId& pack, const Result& result) {
    if (result.outcome != Outcome::done || replicated_.at(pack.job)) return;
    REQUIRE_MESSAGE(accepted_.emplace(pack, to_json(result.products)).second, "a pack was accepted twice");
  }

  void check_safety() {
    const auto broken = master_.scheduler().book().broken_invariant();
    REQUIRE_MESSAGE(!broken, *broken);
    store::Database& database = master_.database();
    const std::int64_t changes = database.all_changed_rows();
    if (std::exchange(checked_, {changes, accepted_.size()}) == std::pair(changes, accepted_.size())) return;
    for (const auto& [pack, products] : accepted_) {
      const auto stored = database.one<std::string>(
          "SELECT products FROM packs WHERE job = ? AND round = ? AND idx = ? AND state = 'done'", pack);
      REQUIRE_MESSAGE(stored == products, "an acknowledged result was lost or replaced");
    }
    REQUIRE(
        count("SELECT count(*) FROM jobs WHERE (running, done, failed) !="
              "  (SELECT count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'done'),"
              "          count(*) FILTER (WHERE state = 'failed')"
              "   FROM packs WHERE job = id AND idx >= 0)") == 0);
    REQUIRE(count("SELECT count(*) FROM jobs WHERE state = 'done' AND waiting + running + failed + cancelled "
                  "> 0") == 0);
  }

  std::mt19937 random_;
  Time now_{};
  Master master_{workers};
  std::deque<Machine> machines_;
  std::map<WorkerId, Time> asleep_until_;
  std::multimap<Time, std::function<void()>> network_;
  int submitted_ = 0;
  std::map<JobId, bool> replicated_;
  std::map<PackId, std::string> accepted_;
  std::pair<std::int64_t, std::size_t> checked_;
};

TEST_CASE("no acknowledged result is lost, none counts twice, and all work finishes") {
  const unsigned long seeds = std::stoul(environment_variable("TRAYGRID_SEEDS").value_or("300"));
  for (unsigned seed = 1; seed <= seeds; ++seed) {
    CAPTURE(seed);
    Lab(seed).run();
  }
}

}  // namespace
}  // namespace traygrid::simulation
