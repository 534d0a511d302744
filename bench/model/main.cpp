// Plays one job through the real kit and scheduler, on modelled machines and links in simulated time. It
// reads the job's costs and the pool as JSON, and prints how long the job took and how many bytes it moved.
#include <nlohmann/json.hpp>

#include <iostream>
#include <random>

#include "bench/model/job.hpp"
#include "common/program.hpp"
#include "master/scheduler/pool_view.hpp"

namespace traygrid::model {

struct Setting {
  Costs costs;
  std::vector<Make> machines;
  double master_bytes_per_second = 0;
  double changes_an_hour = 0;  // This share of the machines leaves without a word, or returns.
  unsigned seed = 0;
  int step_ms = 0;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Iteration, plan_seconds, core_seconds, seconds_each, shared_bytes,
                                   sum_bytes, final_seconds, final_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Costs, images, image_bytes, blob_bytes, iterations, last_plan_seconds,
                                   most_cut_images, cut_grain)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Make, cpus, gpu_speed, link_bytes_per_second, core_speed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setting, costs, machines, master_bytes_per_second, changes_an_hour, seed,
                                   step_ms)

namespace {

using scheduler::Seconds;

class Grid {
 public:
  explicit Grid(const Setting& setting) : setting_(setting), job_(setting.costs), random_(setting.seed) {
    absorb(scheduler_.on_hello(planner, {{.hardware = {.cpus = 1}}, true}, {}));
    for (const Make& make : setting.machines) {
      const WorkerId id{planner.value + 1 + std::ssize(machines_)};
      absorb(scheduler_.on_hello(id, machines_.emplace(id, make).first->second.offer(), {}));
    }
    let_machines_call();
    absorb(scheduler_.on_job_submitted({.id = job, .app = "app", .execution = execution_of({.app = "app"})},
                                       {}));
  }

  nlohmann::json run() {
    const Time step{setting_.step_ms};
    while (scheduler_.book().find_job(job) != nullptr) {
      absorb(scheduler_.on_time(now_ += step));
      come_and_go(step);
      advance_machines(step);
      let_machines_call();
      let_planner_call();
    }
    return {{"seconds", Seconds(now_).count()}, {"bytes", bytes_}, {"rounds", rounds_}};
  }

 private:
  static constexpr WorkerId planner{1};
  static constexpr JobId job{1};

  struct PlanStep {
    AttemptId attempt;
    Time ends;
    PlanInput input;
  };

  void come_and_go(Time step) {
    std::bernoulli_distribution changes(setting_.changes_an_hour * (Seconds(step) / std::chrono::hours(1)));
    for (auto& [id, machine] : machines_) {
      if (!changes(random_) || away_.insert(id).second) continue;
      away_.erase(id);
      machine.forget_packs();
      absorb(scheduler_.on_hello(id, machine.offer(), {}));
    }
  }

  // Busy links share the master's equally, and what the slower cannot use goes to the others.
  double fair_rate(bool (Machine::*is_busy)() const) const {
    std::vector<double> links;
    for (const auto& [id, machine] : machines_) {
      if (!away_.contains(id) && (machine.*is_busy)()) links.push_back(machine.link_bytes_per_second());
    }
    std::ranges::sort(links);
    double left = setting_.master_bytes_per_second;
    for (auto count = static_cast<double>(links.size()); const double link : links) {
      if (link >= left / count) return left / count;
      left -= link;
      --count;
    }
    return setting_.master_bytes_per_second;
  }

  void advance_machines(Time step) {
    const double inward = fair_rate(&Machine::is_fetching);
    const double outward = fair_rate(&Machine::is_sending);
    for (auto& [id, machine] : machines_) {
      const auto bytes = [&, link = machine.link_bytes_per_second()](double rate) {
        return std::min(rate, link) * Seconds(step).count();
      };
      if (!away_.contains(id)) bytes_ += machine.advance(step, bytes(inward), bytes(outward));
    }
  }

  void let_machines_call() {
    for (auto& [id, machine] : machines_) {
      if (const auto call = away_.contains(id) ? std::nullopt : machine.call())
        absorb(scheduler_.on_call(id, *call));
    }
  }

  void let_planner_call() {
    scheduler::Call call;
    if (step_ && now_ >= step_->ends) {
      const auto packs = job_.plan(step_->input);
      call.reports.push_back({.attempt = step_->attempt,
                              .planned_packs = std::ssize(packs),
                              .packs = packs,
                              .expected_bytes = job_.expected_bytes()});
      rounds_.push_back({Seconds(now_).count(), packs.size()});
      step_.reset();
    } else if (scheduler_.roster().at(planner).polling) {
      return;
    }
    if (step_) call.holdings.running.push_back(step_->attempt);
    absorb(scheduler_.on_call(planner, call));
  }

  void absorb(const scheduler::Effects& effects) {
    for (const scheduler::Answer& answer : effects.answers) {
      if (answer.worker != planner) {
        machines_.at(answer.worker).take(answer, [&](const Attempt& lease) {
          return job_.task(lease.pack.index);
        });
      } else if (!answer.leases.empty()) {
        step_ = {answer.leases[0].id, now_ + std::chrono::ceil<Time>(Seconds(job_.plan_seconds()))};
        describe_pool(scheduler_.book(), scheduler_.roster(), scheduler_.book().job(job), step_->input);
      }
    }
  }

  const Setting& setting_;
  Job job_;
  std::mt19937 random_;
  scheduler::Scheduler scheduler_{{}, {}, {}};
  std::map<WorkerId, Machine> machines_;
  std::set<WorkerId> away_;
  std::optional<PlanStep> step_;
  Time now_{};
  double bytes_ = 0;
  nlohmann::json rounds_;  // Each began at this time, with so many packs.
};

int report() {
  const auto setting = nlohmann::json::parse(std::cin).get<Setting>();
  std::cout << Grid(setting).run() << '\n';
  return exit_status::done;
}

}  // namespace
}  // namespace traygrid::model

int main() { return traygrid::run_program("bench-model", traygrid::model::report); }
