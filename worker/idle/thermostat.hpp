// Decides how many of the lent cores may compute, so that the processor stays below the owner's limit. It
// sheds cores quickly and takes them back slowly, since each change interrupts packs.
#pragma once

#include <chrono>
#include <optional>

namespace traygrid::idle {

class Thermostat {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Without a reading or a limit, all cores may compute. None is shed while packs are not the cause.
  void note(Time now, std::optional<double> celsius, std::optional<int> limit, int cores, bool is_computing);
  int cores_shed() const { return shed_; }

 private:
  int shed_ = 0;
  std::optional<double> mean_celsius_;
  Time last_reading_;
  Time last_change_;
};

}  // namespace traygrid::idle
