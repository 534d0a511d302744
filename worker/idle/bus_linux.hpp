// sd-bus with owners for its handles, for the sensor and the tray. Failures are `unavailable` errors.
#pragma once

#include <systemd/sd-bus.h>

#include <memory>

#include "common/base/error.hpp"

namespace traygrid::bus {

struct Release {
  void operator()(sd_bus* bus) const { sd_bus_close_unref(bus); }
  void operator()(sd_bus_message* message) const { sd_bus_message_unref(message); }
};
using Message = std::unique_ptr<sd_bus_message, Release>;

// Passes on what an sd-bus function returns, unless that is an error.
int check(int result, const char* what);

struct Object {
  const char* service;
  const char* path;
  const char* interface;
};

class Bus {
 public:
  enum class Kind { system, session };

  explicit Bus(Kind kind);

  sd_bus* get() const { return bus_.get(); }

  // Never starts a service, and waits a second at most.
  template <typename... Arguments>
  Message call(const Object& object, const char* method, const char* types = "",
               Arguments... arguments) const {
    const Message message = new_call(object, method);
    check(sd_bus_message_append(message.get(), types, arguments...), method);
    return send(message);
  }

  // `Value` is the C type that sd-bus has for `type`, which is a number or a truth value.
  template <typename Value>
  static Value read(const Message& message, const char* type) {
    Value value{};
    check(sd_bus_message_read(message.get(), type, &value), "read a reply");
    return value;
  }

 private:
  Message new_call(const Object& object, const char* method) const;
  Message send(const Message& message) const;

  std::unique_ptr<sd_bus, Release> bus_;
};

}  // namespace traygrid::bus
