// logind announces sleep, and waits for a few seconds while somebody holds a lock of the mode "delay".
#include <fcntl.h>

#include <deque>

#include "common/os/footprint.hpp"
#include "common/os/spawn_linux.hpp"
#include "worker/idle/bus_linux.hpp"
#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

constexpr bus::Object manager{"org.freedesktop.login1", "/org/freedesktop/login1",
                              "org.freedesktop.login1.Manager"};

class SleepSignals {
 public:
  SleepSignals() {
    bus::check(sd_bus_match_signal(bus_.get(), nullptr, manager.service, manager.path, manager.interface,
                                   "PrepareForSleep", note, this),
               "listen to logind");
  }

  bool await_next() {
    is_asleep_ ? delay_.reset() : take_delay();
    while (signals_.empty()) {
      if (bus::check(sd_bus_process(bus_.get(), nullptr), "listen to logind") > 0) continue;
      shrink_footprint();
      sd_bus_wait(bus_.get(), UINT64_MAX);
    }
    is_asleep_ = signals_.front();
    signals_.pop_front();
    return is_asleep_;
  }

 private:
  static int note(sd_bus_message* message, void* self, sd_bus_error* /*error*/) {
    if (int begins = 0; sd_bus_message_read(message, "b", &begins) > 0)
      static_cast<SleepSignals*>(self)->signals_.push_back(begins != 0);
    return 0;
  }

  void take_delay() {
    const auto reply =
        bus_.call(manager, "Inhibit", "ssss", "sleep", "Traygrid", "Telling the grid's master", "delay");
    delay_.emplace(::fcntl(bus::Bus::read<int>(reply, "h"), F_DUPFD_CLOEXEC, 0));
  }

  bus::Bus bus_{bus::Bus::Kind::system};
  std::optional<Descriptor> delay_;
  std::deque<bool> signals_;
  bool is_asleep_ = false;
};

}  // namespace

bool await_sleep_or_waking() {
  static SleepSignals signals;
  return signals.await_next();
}

}  // namespace traygrid::idle
