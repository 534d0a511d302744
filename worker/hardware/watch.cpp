#include "worker/hardware/watch.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/text/quantities.hpp"
#include "worker/hardware/detect.hpp"
#include "worker/hardware/machine.hpp"

namespace traygrid::hardware {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto time_between_glances = 5s;
constexpr auto time_between_retries = 2min;

// Timings differ from survey to survey, and are no news.
std::set<std::tuple<Backend, int, std::string>> working_paths(const Hardware& hardware) {
  std::set<std::tuple<Backend, int, std::string>> paths;
  for (const ComputePath& path : hardware.paths) {
    if (path.usable()) paths.emplace(path.backend, path.ordinal, path.identity);
  }
  return paths;
}

Hardware resurvey(const Hardware& known, const std::vector<Backend>& backends, const std::stop_token& stop) {
  try {
    Hardware found = detect_gpus_again(known, backends, stop);
    if (stop.stop_requested() || working_paths(found) == working_paths(known)) return known;
    log::info("the drivers have changed, and there is now {}",
              counted(std::ssize(found.gpus), "working GPU"));
    return found;
  } catch (const Error& error) {
    log::warn("cannot look at the GPUs again: {}", error.what());
    return known;
  }
}

}  // namespace

Watch::Watch(std::function<void()> surveyed) : surveyed_(std::move(surveyed)), stamp_(driver_stamp()) {}

void Watch::begin(Hardware hardware, const std::vector<Backend>& backends) {
  view_.hardware = std::move(hardware);
  if (std::ranges::any_of(backends, [](Backend backend) { return backend < Backend::openmp; }))
    thread_ = std::jthread([this, backends](const std::stop_token& stop) { keep_watching(backends, stop); });
}

Watch::View Watch::view() const {
  const std::scoped_lock lock(mutex_);
  return view_;
}

int Watch::request_survey() {
  const std::scoped_lock lock(mutex_);
  wanted_ = true;
  requested_.notify_one();
  return begun_ + 1;
}

// A path that has stopped working is tried again and again: nothing need change on disk when it recovers.
void Watch::keep_watching(const std::vector<Backend>& backends, const std::stop_token& stop) {
  View next = view();
  std::size_t most_paths = working_paths(next.hardware).size();
  for (auto retry = Clock::time_point::max(); !stop.stop_requested();) {
    std::unique_lock lock(mutex_);
    const bool wanted = requested_.wait_for(lock, stop, time_between_glances, [&] { return wanted_; });
    lock.unlock();
    const std::string stamp = driver_stamp();
    const bool upheaval = std::exchange(stamp_, stamp) != stamp;
    if (!wanted && !upheaval && Clock::now() < retry) continue;

    lock.lock();
    wanted_ = false;
    next.survey = ++begun_;
    lock.unlock();
    next.upheavals += static_cast<int>(upheaval);
    next.hardware = resurvey(next.hardware, backends, stop);
    const std::size_t paths = working_paths(next.hardware).size();
    most_paths = std::max(most_paths, paths);
    retry = paths < most_paths ? Clock::now() + time_between_retries : Clock::time_point::max();
    lock.lock();
    view_ = next;
    surveyed_();
  }
}

}  // namespace traygrid::hardware
