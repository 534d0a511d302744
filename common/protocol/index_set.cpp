#include "common/protocol/index_set.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

constexpr std::int64_t max_index = 999'999'999'999'999;  // Exact in any JSON reader.

std::int64_t parse_index(std::string_view number, std::string_view run) {
  while (number.starts_with(' ')) number.remove_prefix(1);
  while (number.ends_with(' ')) number.remove_suffix(1);
  const auto index = parse_integer(number);
  if (!index || *index < 0 || *index > max_index) {
    throw bad_input("array '{}': write it like 1-100, 0-90:10 or 1,5,10-20, with numbers of up to 15 digits",
                    run);
  }
  return *index;
}

}  // namespace

IndexSet IndexSet::one_to(std::int64_t last) {
  IndexSet set;
  if (last > 0) set.runs_.push_back({1, last});
  return set;
}

IndexSet::Run IndexSet::parse_run(std::string_view text) {
  const auto dash = text.find('-');
  const auto colon = text.find(':', dash);
  Run run;
  run.first = parse_index(text.substr(0, dash), text);
  run.last =
      dash == std::string_view::npos ? run.first : parse_index(text.substr(0, colon).substr(dash + 1), text);
  if (colon != std::string_view::npos) run.step = parse_index(text.substr(colon + 1), text);
  if (run.step == 0) throw bad_input("array '{}': the step must be at least 1", text);
  if (run.last < run.first) throw bad_input("array '{}' runs backwards: put the smaller number first", text);
  run.last -= (run.last - run.first) % run.step;
  return run;
}

IndexSet IndexSet::parse(std::string_view text) {
  IndexSet set;
  for (const std::string& run : split_text(text, ',')) set.runs_.push_back(parse_run(run));
  std::ranges::sort(set.runs_, {}, &Run::first);
  const auto overlap = std::ranges::adjacent_find(set.runs_, [](Run a, Run b) { return a.last >= b.first; });
  if (overlap != set.runs_.end()) throw bad_input("the array's ranges overlap at {}", overlap[1].first);
  if (set.size() > max_size) throw bad_input("the array has {} packs; the limit is {}", set.size(), max_size);
  return set;
}

std::int64_t IndexSet::size() const {
  std::int64_t size = 0;
  for (const Run& run : runs_) size += (run.last - run.first) / run.step + 1;
  return size;
}

std::optional<std::int64_t> IndexSet::after(std::int64_t index) const {
  const auto run = std::ranges::upper_bound(runs_, index, {}, &Run::last);
  if (run == runs_.end()) return std::nullopt;
  if (index < run->first) return run->first;
  return index + run->step - (index - run->first) % run->step;
}

std::string IndexSet::text() const {
  std::string text;
  for (const Run& run : runs_) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", run.first);
    if (run.last > run.first) text += fmt::format("-{}", run.last);
    if (run.last > run.first && run.step > 1) text += fmt::format(":{}", run.step);
  }
  return text;
}

}  // namespace traygrid
