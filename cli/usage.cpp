// `traygrid usage`: who has used how much of the pool.

#include "common/protocol/usage.hpp"

#include "cli/commands.hpp"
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

struct UsageOptions {
  std::string by = "user";
  std::string since = "30d";
  bool csv = false;
};

void print_usage(const Invocation& typed, const UsageOptions& options) {
  if (options.csv && typed.json) throw bad_input("give either --csv or --json");
  Session session = connect(typed);
  const std::string target = fmt::format("/usage?by={}&since={}", options.by, percent_encoded(options.since));
  if (options.csv) return print_untrusted(session.call({.target = target + "&format=csv"}));
  const std::vector<UsageTotal> totals = session.get<UsageReport>(target).items;
  if (typed.json) return print_json(totals);
  totals.empty() ? say("Nothing has been computed in the last {}", options.since) : print(table_of(totals));
}

}  // namespace

void add_usage_command(const Subcommand& traygrid) {
  const Subcommand usage =
      traygrid.add("usage", "Show the core and GPU time that you have used; admins see everyone's",
                   {"traygrid usage", "traygrid usage --by group --since 90d --csv > quarter.csv"});
  UsageOptions& options = usage.runs(print_usage);
  usage.option("--by", &options.by, "WHOM", "user, group or worker [user]",
               {.choices = {"user", "group", "worker"}});
  usage.option("--since", &options.since, "TIME", "How far to look back [30d]");
  usage.flag("--csv", &options.csv, "Print CSV instead of a table");
}

}  // namespace traygrid::cli
