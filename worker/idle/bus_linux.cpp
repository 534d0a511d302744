#include "worker/idle/bus_linux.hpp"

#include <cstring>

namespace traygrid::bus {
namespace {

constexpr std::uint64_t patience_us = 1'000'000;

}  // namespace

int check(int result, const char* what) {
  if (result < 0) throw unavailable("{}: {}", what, std::strerror(-result));
  return result;
}

Bus::Bus(Kind kind) {
  sd_bus* bus = nullptr;
  check(kind == Kind::system ? sd_bus_open_system(&bus) : sd_bus_open_user(&bus), "D-Bus");
  bus_.reset(bus);
}

Message Bus::new_call(const Object& object, const char* method) const {
  sd_bus_message* raw = nullptr;
  check(sd_bus_message_new_method_call(get(), &raw, object.service, object.path, object.interface, method),
        method);
  Message message(raw);
  sd_bus_message_set_auto_start(raw, 0);
  return message;
}

Message Bus::send(const Message& message) const {
  sd_bus_error error{};
  sd_bus_message* reply = nullptr;
  const int result = sd_bus_call(get(), message.get(), patience_us, &error, &reply);
  const std::string text = error.message != nullptr ? error.message : "no reply";
  sd_bus_error_free(&error);
  if (result < 0) throw unavailable("{}", text);
  return Message(reply);
}

}  // namespace traygrid::bus
