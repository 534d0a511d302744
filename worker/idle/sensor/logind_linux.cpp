#include "worker/idle/sensor/logind_linux.hpp"

#include <fcntl.h>

#include <map>

#include "common/log.hpp"

namespace traygrid::idle {
namespace {

using bus::check;

constexpr const char* service = "org.freedesktop.login1";
constexpr bus::Object manager{service, "/org/freedesktop/login1", "org.freedesktop.login1.Manager"};
constexpr const char* properties = "org.freedesktop.DBus.Properties";
constexpr const char* reading = "read logind's reply";

struct Properties {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::uint64_t> numbers;  // Truth values too.
};

void read_property(sd_bus_message* message, Properties& found) {
  const char* name = nullptr;
  const char* type = nullptr;
  check(sd_bus_message_read(message, "s", &name), reading);
  check(sd_bus_message_peek_type(message, nullptr, &type), reading);
  if (const char* text = nullptr; std::string_view(type) == "s") {
    check(sd_bus_message_read(message, "v", "s", &text), reading);
    found.texts[name] = text;
  } else if (int truth = 0; std::string_view(type) == "b") {
    check(sd_bus_message_read(message, "v", "b", &truth), reading);
    found.numbers[name] = truth;
  } else if (std::string_view(type) == "t") {
    check(sd_bus_message_read(message, "v", "t", &found.numbers[name]), reading);
  } else {
    check(sd_bus_message_skip(message, "v"), reading);
  }
}

// Empty for a session that has just ended.
Properties session_at(const bus::Bus& bus, const char* path) {
  bus::Message reply;
  try {
    reply = bus.call({service, path, properties}, "GetAll", "s", "org.freedesktop.login1.Session");
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with("Unknown object")) return {};
    throw;
  }
  Properties found;
  check(sd_bus_message_enter_container(reply.get(), 'a', "{sv}"), reading);
  while (check(sd_bus_message_enter_container(reply.get(), 'e', "sv"), reading) > 0) {
    read_property(reply.get(), found);
    check(sd_bus_message_exit_container(reply.get()), reading);
  }
  return found;
}

std::optional<std::chrono::milliseconds> declared_idle(Properties& session) {
  const std::chrono::microseconds since(session.numbers["IdleSinceHintMonotonic"]);
  if (session.numbers["IdleHint"] == 0) return std::nullopt;
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now().time_since_epoch() -
                                                       since);
}

bool is_screen_held(const bus::Bus& bus) {
  const auto reply =
      bus.call({service, manager.path, properties}, "Get", "ss", manager.interface, "BlockInhibited");
  const char* locks = nullptr;
  check(sd_bus_message_read(reply.get(), "v", "s", &locks), reading);
  return fmt::format(":{}:", locks).find(":idle:") != std::string::npos;
}

}  // namespace

std::vector<std::string> Logind::read(MachineReadings& readings) {
  std::vector<std::string> terminals;
  try {
    if (!bus_) bus_.emplace(bus::Bus::Kind::system);
    read_sessions(readings, terminals);
    readings.screen_held = is_screen_held(*bus_);
  } catch (const Error& error) {
    readings.sessions_problem = fmt::format("logind does not say who is logged in ({})", error.what());
    bus_.reset();
  }
  return terminals;
}

void Logind::read_sessions(MachineReadings& readings, std::vector<std::string>& terminals) const {
  const bus::Message list = bus_->call(manager, "ListSessions");
  check(sd_bus_message_enter_container(list.get(), 'a', "(susso)"), reading);
  const char *id = nullptr, *user = nullptr, *seat = nullptr, *path = nullptr;
  std::uint32_t uid = 0;
  while (check(sd_bus_message_read(list.get(), "(susso)", &id, &uid, &user, &seat, &path), reading) > 0) {
    Properties session = session_at(*bus_, path);
    if (!session.texts["Class"].starts_with("user") || session.texts["State"] == "closing") continue;
    const std::string& type = session.texts["Type"];
    const bool graphical = type == "x11" || type == "wayland" || type == "mir";
    if (!graphical && !session.texts["TTY"].empty()) terminals.push_back(session.texts["TTY"]);
    if (session.numbers["Active"] != 0 && (graphical || *seat != '\0'))
      readings.sessions.push_back(
          {std::to_string(uid), graphical, graphical ? declared_idle(session) : std::nullopt});
  }
}

void Logind::keep_awake(bool wanted) {
  if (!wanted) sleep_lock_.reset();
  if (!wanted || sleep_lock_ || !bus_) return;
  try {
    const auto reply =
        bus_->call(manager, "Inhibit", "ssss", "sleep", "Traygrid", "Computing for the grid", "block");
    sleep_lock_.emplace(::fcntl(bus::Bus::read<int>(reply, "h"), F_DUPFD_CLOEXEC, 0));
  } catch (const Error& error) {
    sleep_lock_.emplace();
    if (!std::exchange(warned_, true)) log::warn("cannot hold off sleep while computing: {}", error.what());
  }
}

}  // namespace traygrid::idle
