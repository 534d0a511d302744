// Idleness from a Wayland compositor, by ext-idle-notify. That protocol tells only of the moments at which
// input stops and resumes, and counts a program that holds off the screen saver as input.
#pragma once

#include <chrono>
#include <memory>

namespace traygrid::tray {

class WaylandIdleness {
 public:
  // Both throw `unavailable`.
  WaylandIdleness();
  std::chrono::milliseconds read();

  ~WaylandIdleness();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace traygrid::tray
