// The indices of a round's packs. A million packs take no more room than one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

class IndexSet {
 public:
  static constexpr std::int64_t max_size = 100'000'000;

  IndexSet() = default;
  static IndexSet one_to(std::int64_t last);
  // "1-100", "0-90:10" (with a step), or a list of those and of numbers: "1,5,10-20". Throws bad_input.
  static IndexSet parse(std::string_view text);

  std::int64_t size() const;
  bool contains(std::int64_t index) const { return index >= 0 && after(index - 1) == index; }
  std::optional<std::int64_t> first() const { return after(-1); }
  // The least member that is greater than `index`.
  std::optional<std::int64_t> after(std::int64_t index) const;
  std::string text() const;

 private:
  struct Run {
    std::int64_t first = 0;
    std::int64_t last = 0;  // A member.
    std::int64_t step = 1;
  };
  static Run parse_run(std::string_view text);

  std::vector<Run> runs_;  // Ascending, and apart from each other.
};

}  // namespace traygrid
