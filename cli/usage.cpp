// `traygrid usage`: who has used how much of the pool.

#include "common/protocol/usage.hpp"

#include "cli/commands.hpp"
#include "common/program.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::cli {
namespace {

// A few seconds are not shown as none.
std::string hours(double seconds) {
  constexpr double least = 0.01;
  const double amount = seconds / 3600;
  if (amount == 0) return "0";
  return amount < least ? fmt::format("<{}", least) : fmt::format("{:.2f}", amount);
}

Cells row_of(const UsageTotal& total) {
  return {total.name,
          hours(total.core_seconds),
          hours(total.gpu_seconds),
          std::to_string(total.packs),
          hours(total.lost_core_seconds),
          hours(total.lost_gpu_seconds)};
}

std::string table_of(const std::vector<UsageTotal>& totals) {
  std::vector<Cells> rows{{"NAME", "CORE HOURS", "GPU HOURS", "PACKS", "LOST CORE HOURS", "LOST GPU HOURS"}};
  UsageTotal all{.name = "(all)"};
  for (const UsageTotal& total : totals) {
    rows.push_back(row_of(total));
    all.core_seconds += total.core_seconds;
    all.gpu_seconds += total.gpu_seconds;
    all.packs += total.packs;
    all.lost_core_seconds += total.lost_core_seconds;
    all.lost_gpu_seconds += total.lost_gpu_seconds;
  }
  if (totals.size() > 1) rows.push_back(row_of(all));
  return format_table(rows);
}

}  // namespace

int command::usage(const Invocation& typed) {
  if (typed.csv && typed.json) throw bad_input("give either --csv or --json");
  Session session = connect(typed);
  const std::string target = fmt::format("/usage?by={}&since={}", typed.by, percent_encoded(typed.since));
  if (typed.csv) {
    print_untrusted(session.call({.target = target + "&format=csv"}));
    return exit_status::done;
  }
  const std::vector<UsageTotal> totals = session.get<UsageReport>(target).items;
  if (typed.json) {
    print(to_json(totals, json::Layout::indented) + '\n');
  } else if (totals.empty()) {
    say("Nothing has been computed in the last {}", typed.since);
  } else {
    print(table_of(totals));
  }
  return exit_status::done;
}

}  // namespace traygrid::cli
