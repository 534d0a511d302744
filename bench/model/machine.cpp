#include "bench/model/machine.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::model {
namespace {

using scheduler::Phase;
using scheduler::Seconds;

constexpr double seconds_a_byte = 2e-9;  // A core decrypts, hashes and stores what it fetches.
constexpr double gflops_a_core = 150;

}  // namespace

scheduler::Offer Machine::offer() const {
  Hardware hardware{.cpus = make_.cpus, .paths = {{.backend = Backend::openmp}}};
  if (make_.gpu_speed > 0) {
    hardware.gpus.emplace_back();
    hardware.paths.push_back(
        {.backend = Backend::cuda, .gpu = true, .gflops = gflops_a_core * make_.gpu_speed});
  }
  return {{.hardware = hardware, .apps = {{"app", 1}}}};
}

bool Machine::is_sending() const {
  return std::ranges::any_of(packs_,
                             [](const auto& each) { return each.second.attempt.phase == Phase::uploading; });
}

void Machine::take(const scheduler::Answer& answer, const std::function<Task(const Attempt&)>& task_of) {
  has_news_ = true;
  for (const AttemptId id : answer.stop) packs_.erase(id);
  for (const AttemptId id : answer.recall) {
    if (!packs_.contains(id) || packs_.at(id).attempt.phase != Phase::queued) continue;
    packs_.erase(id);
    reports_.push_back({id, Outcome::returned, false});
  }
  std::erase_if(fetches_, [&](const Blob& blob) {
    return std::ranges::none_of(packs_, [&](const auto& each) {
      return std::ranges::count(each.second.task.blobs, blob.name, &Blob::name) > 0;
    });
  });
  for (const Attempt& attempt : answer.leases) {
    Pack& pack = packs_[attempt.id] = {attempt, task_of(attempt)};
    pack.attempt.phase = Phase::queued;
    pack.report = {.attempt = attempt.id, .result_bytes = static_cast<std::uint64_t>(pack.task.result_bytes)};
    for (const Blob& blob : pack.task.blobs) {
      if (!cache_.contains(blob.name) && std::ranges::count(fetches_, blob.name, &Blob::name) == 0)
        fetches_.push_back(blob);
    }
    pack.missing_bytes = bytes_awaited(pack);
  }
  start_what_fits();
}

double Machine::advance(Time step, double bytes_in, double bytes_out) {
  const double fetched = fetch(bytes_in);
  const double sent = send(bytes_out);
  traffic_.bytes += static_cast<std::uint64_t>(fetched + sent);
  traffic_.seconds += Seconds(step).count() * std::max(fetched / bytes_in, sent / bytes_out);
  for (auto& [id, pack] : packs_) {
    if (pack.attempt.phase == Phase::running) compute(pack, step);
  }
  start_what_fits();
  return fetched + sent;
}

std::optional<scheduler::Call> Machine::call() {
  if (!std::exchange(has_news_, false)) return std::nullopt;
  scheduler::Call call{.reports = std::exchange(reports_, {}), .traffic = traffic_};
  for (const auto& [id, pack] : packs_) {
    const Phase phase = pack.attempt.phase;
    auto& [queued, running, uploading, frozen] = call.holdings;
    (phase == Phase::queued ? queued : phase == Phase::running ? running : uploading).push_back(id);
  }
  return call;
}

void Machine::forget_packs() {
  packs_.clear();
  fetches_.clear();
  reports_.clear();
  has_news_ = true;
}

double Machine::fetch(double bytes) {
  double left = bytes;
  while (!fetches_.empty() && left > 0) {
    const double taken = std::min(left, fetches_.front().bytes);
    left -= taken;
    fetches_.front().bytes -= taken;
    if (fetches_.front().bytes > 0) break;
    cache_.insert(fetches_.front().name);
    fetches_.pop_front();
  }
  return bytes - left;
}

double Machine::send(double bytes) {
  double left = bytes;
  for (auto next = packs_.begin(); next != packs_.end();) {
    Pack& pack = next++->second;
    if (pack.attempt.phase != Phase::uploading) continue;
    const double taken = std::min(left, pack.task.result_bytes);
    left -= taken;
    pack.task.result_bytes -= taken;
    if (pack.task.result_bytes > 0) continue;
    reports_.push_back(pack.report);
    packs_.erase(reports_.back().attempt);
    has_news_ = true;
  }
  return bytes - left;
}

// A pack gets no further than the blobs that have arrived.
void Machine::compute(Pack& pack, Time step) {
  const Resources& share = pack.attempt.resources;
  const double speed = share.gpus > 0 ? make_.gpu_speed : share.cpus;
  const double seconds = pack.task.core_seconds / speed + pack.task.serial_seconds / std::sqrt(share.cpus) +
                         seconds_a_byte * (pack.missing_bytes + pack.task.result_bytes) / share.cpus;
  const double awaited = bytes_awaited(pack);
  const double readable = awaited > 0 ? 1 - awaited / pack.missing_bytes : 1;
  pack.progress = std::min(pack.progress + make_.core_speed * Seconds(step).count() / seconds, readable);
  pack.report.runtime += step;
  if (awaited > 0) pack.report.waited += step;
  if (pack.progress < 1) return;
  pack.attempt.phase = Phase::uploading;
  has_news_ = true;
}

void Machine::start_what_fits() {
  Resources free = resources_of(offer().profile.hardware);
  for (const auto& [id, pack] : packs_) {
    if (pack.attempt.phase == Phase::running) free.take(pack.attempt.resources);
  }
  for (auto& [id, pack] : packs_) {
    if (pack.attempt.phase != Phase::queued || !free.covers(pack.attempt.resources)) continue;
    free.take(pack.attempt.resources);
    pack.attempt.phase = Phase::running;
    has_news_ = true;
  }
}

double Machine::bytes_awaited(const Pack& pack) const {
  double bytes = 0;
  for (const Blob& blob : pack.task.blobs) bytes += cache_.contains(blob.name) ? 0 : blob.bytes;
  return bytes;
}

}  // namespace traygrid::model
