// How many of a kernel's groups to launch at once. A desktop stands still while its card runs a kernel, and
// Windows resets a card after two seconds. So a launch is cut into slices, by the speed that was measured.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace traygrid {

class LaunchPace {
 public:
  using Seconds = std::chrono::duration<double>;

  // None should pass 0.1 s, although groups differ and speeds drift.
  static constexpr Seconds aim{0.05};

  // `work` is that of one group, in any unit that is the same for all of the kernel's launches.
  std::int64_t groups_at_once(double work) const {
    constexpr std::int64_t first_groups = 4;
    if (work_a_second_ == 0) return first_groups;
    return static_cast<std::int64_t>(
        std::clamp(work_a_second_ * aim.count() / std::max(work, 1e-9), 1.0, 1e15));
  }

  // A short slice may not have filled the device, so it shows only that the device is at least so fast. Its
  // groups may also have been the idle ones, so it is not trusted too far.
  void note(std::int64_t groups, double work, Seconds time) {
    constexpr double most_growth = 64;
    const double done = static_cast<double>(groups) * work;
    const double rate = done / std::max(time, aim / most_growth).count();
    work_a_second_ = time > aim / 4 ? rate : std::max(work_a_second_, rate);
  }

 private:
  double work_a_second_ = 0;
};

}  // namespace traygrid
