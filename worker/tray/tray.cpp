#include "worker/tray/tray.hpp"

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/browser.hpp"
#include "common/pause.hpp"
#include "common/protocol/invite.hpp"
#include "common/protocol/json.hpp"
#include "common/task_queue.hpp"
#include "worker/idle/probe.hpp"
#include "worker/tray/desktop.hpp"

namespace traygrid::tray {
namespace {

using namespace std::chrono_literals;
using Clock = TaskQueue::Clock;

constexpr auto time_between_looks = 400ms;
constexpr auto time_between_reports = 2s;
constexpr auto probe_patience = 2s;
constexpr auto rest_after_failure = 1s;
constexpr auto notice_time = 1min;

// Three threads, so that neither the probe nor the agent can keep the panel waiting, nor the probe a click.
class Tray {
 public:
  explicit Tray(std::vector<std::filesystem::path> sockets) : sockets_(std::move(sockets)) {}

  void run(const std::stop_token& stop) {
    panel_->show(view_of({.reason = "looking for the worker"}, ""));
    const std::jthread lookout([this](const std::stop_token& own_stop) { watch_input(own_stop); });
    try {
      panel_->run(stop);
    } catch (const Error& error) {
      log::warn("there can be no icon ({}); the worker still hears when somebody is here", error.what());
      while (!stop.stop_requested()) pause(1h, stop);
    }
  }

 private:
  // Only somebody's return cannot wait for the next report.
  void watch_input(const std::stop_token& stop) {
    idle::Probe probe({.program = program, .arguments = {probe_flag}}, probe_patience);
    idle::Sighting reported;
    for (Clock::time_point next_report; !stop.stop_requested(); pause(time_between_looks, stop)) {
      const idle::Sighting sighting = look(probe, stop);
      if (stop.stop_requested()) return;
      if (Clock::now() > next_report || sighting.idle < reported.idle) {
        next_report = Clock::now() + time_between_reports;
        send({.name = desktop_name(), .sighting = reported = sighting});
      }
      if (!sighting.idle) pause(rest_after_failure, stop);
    }
  }

  static idle::Sighting look(idle::Probe& probe, const std::stop_token& stop) {
    try {
      return from_json<idle::Sighting>(probe.ask("", stop));
    } catch (const Error&) {
      return {.problem = "the desktop does not answer the tray"};
    }
  }

  void send(const idle::Request& request) {
    const std::scoped_lock lock(mutex_);
    if (request.verb != idle::Verb::status || Clock::now() > notice_end_) notice_.clear();
    try {
      status_ = idle::ask_worker(sockets_, request);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::bad_input) {
        notice_ = error.what();
        notice_end_ = Clock::now() + notice_time;
      } else {
        status_ = {.reason = "no worker answers on this machine"};
      }
    }
    panel_->show(view_of(status_, notice_));
  }

  void act_on(const Item& item) {
    try {
      if (item.request) send(*item.request);
      if (!item.url.empty()) open_in_browser(Url::parse(item.url).text());
    } catch (const std::runtime_error& error) {
      log::warn("cannot open {}: {}", item.url, error.what());
    }
  }

  std::vector<std::filesystem::path> sockets_;
  std::mutex mutex_;
  idle::Status status_;
  std::string notice_;
  Clock::time_point notice_end_;
  std::unique_ptr<Panel> panel_ =
      make_panel([this](const Item& item) { clicks_.post([this, item] { act_on(item); }); });
  ThreadPool clicks_{1};
};

}  // namespace

void run_tray(const std::vector<std::filesystem::path>& sockets, const std::stop_token& stop) {
  Tray(sockets).run(stop);
}

void run_probe() {
  std::function<idle::Sighting()> sense;
  idle::answer_questions([&](const std::string& /*question*/) {
    if (!sense) sense = make_input_sensor();
    return to_json(sense());
  });
}

}  // namespace traygrid::tray
