#include <dlfcn.h>
#include <sys/stat.h>
#include <utmpx.h>

#include <algorithm>
#include <cstring>

#include "worker/idle/sensor/load_linux.hpp"
#include "worker/idle/sensor/logind_linux.hpp"
#include "worker/idle/sensor/sensor.hpp"

namespace traygrid::idle {
namespace {

constexpr std::time_t longest_idle_seconds = 100'000'000;  // A clock may have been set since.

// logind does not always know the terminal of an SSH login.
void add_recorded_terminals(std::vector<std::string>& terminals) {
  ::setutxent();
  while (const utmpx* entry = ::getutxent()) {
    if (entry->ut_type == USER_PROCESS)
      terminals.emplace_back(entry->ut_line, ::strnlen(entry->ut_line, sizeof entry->ut_line));
  }
  ::endutxent();
}

// Typing moves a terminal's access time, and output does not.
std::optional<std::chrono::milliseconds> least_idle(const std::vector<std::string>& terminals) {
  std::optional<std::time_t> latest;
  for (const std::string& terminal : terminals) {
    struct stat status {};
    if (::stat((std::filesystem::path("/dev") / terminal).c_str(), &status) == 0 && S_ISCHR(status.st_mode))
      latest = std::max(latest.value_or(0), status.st_atime);
  }
  if (!latest) return std::nullopt;
  return std::chrono::seconds(std::clamp<std::time_t>(std::time(nullptr) - *latest, 0, longest_idle_seconds));
}

// NetworkManager knows by the owner's word, or guesses it of a phone's hotspot and a mobile modem.
class MeteredLink {
 public:
  bool is_metered() {
    constexpr bus::Object manager{"org.freedesktop.NetworkManager", "/org/freedesktop/NetworkManager",
                                  "org.freedesktop.DBus.Properties"};
    constexpr std::uint32_t yes = 1;
    constexpr std::uint32_t guessed_yes = 3;
    try {
      if (!bus_) bus_.emplace(bus::Bus::Kind::system);
      const bus::Message reply = bus_->call(manager, "Get", "ss", manager.service, "Metered");
      std::uint32_t metered = 0;
      bus::check(sd_bus_message_read(reply.get(), "v", "u", &metered), "read NetworkManager's reply");
      return metered == yes || metered == guessed_yes;
    } catch (const Error&) {
      if (bus_ && sd_bus_is_open(bus_->get()) <= 0) bus_.reset();
      return false;
    }
  }

 private:
  std::optional<bus::Bus> bus_;
};

}  // namespace

std::function<MachineReadings(const Question&)> make_machine_sensor() {
  return [logind = std::make_shared<Logind>(), link = std::make_shared<MeteredLink>(),
          meter = LoadMeter()](const Question& question) mutable {
    MachineReadings readings{.on_battery = is_on_battery("/sys/class/power_supply"),
                             .celsius = processor_celsius("/sys/class"),
                             .is_metered = link->is_metered()};
    std::vector<std::string> terminals = logind->read(readings);
    add_recorded_terminals(terminals);
    readings.terminal_idle = least_idle(terminals);
    meter.read(sample_load(), readings);
    logind->keep_awake(question.keep_awake && !readings.on_battery);
    return readings;
  };
}

void* find_in_nvml(const char* function) {
  static void* const library = ::dlopen("libnvidia-ml.so.1", RTLD_NOW);
  return library != nullptr ? ::dlsym(library, function) : nullptr;
}

}  // namespace traygrid::idle
