// The times of the week at which an owner lends the machine.
#pragma once

#include <chrono>
#include <string_view>
#include <utility>
#include <vector>

namespace traygrid::idle {

// As the clock on the wall has it.
struct LocalTime {
  std::chrono::weekday day = std::chrono::Monday;
  std::chrono::minutes time{};
};

class Hours {
 public:
  // A list, with commas, of "any", "nights", "weekends" and spans such as "22:00-6:30". Throws bad_input.
  static Hours parse(std::string_view text);

  bool include(LocalTime now) const;

 private:
  bool weekends_ = false;
  std::vector<std::pair<std::chrono::minutes, std::chrono::minutes>> spans_;  // Of every day.
};

}  // namespace traygrid::idle
