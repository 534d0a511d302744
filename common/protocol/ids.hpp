#pragma once

#include <fmt/core.h>

#include <compare>
#include <cstdint>
#include <vector>

namespace traygrid {

// A number that names one kind of thing, and cannot be mistaken for another kind's. The first is 1.
template <typename Tag>
struct Id {
  std::int64_t value = 0;

  auto operator<=>(const Id&) const = default;
};

using JobId = Id<struct JobTag>;
using WorkerId = Id<struct WorkerTag>;
using AttemptId = Id<struct AttemptTag>;

// In JSON it is a list, or one number alone.
struct JobIds : std::vector<JobId> {};

// The index of the plan step that comes before a round's packs.
inline constexpr std::int64_t plan_index = -1;

struct PackId {
  JobId job;
  int round = 1;
  std::int64_t index = 1;

  bool is_plan() const { return index == plan_index; }
  auto operator<=>(const PackId&) const = default;
};

}  // namespace traygrid

template <typename Tag>
struct fmt::formatter<traygrid::Id<Tag>> {
  constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  auto format(traygrid::Id<Tag> id, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", id.value);
  }
};
