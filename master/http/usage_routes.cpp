#include "common/base/field.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/quantities.hpp"
#include "master/http/routes.hpp"
#include "master/store/accounting.hpp"

namespace traygrid::http {
namespace {

enum class UsageFormat { json, csv };
BOOST_DESCRIBE_ENUM(UsageFormat, json, csv)

std::string csv_of(const std::vector<UsageTotal>& totals) {
  const auto cell = [](double seconds) { return fmt::format("{:.3f}", seconds); };
  std::string text =
      csv_line({"name", "core_seconds", "gpu_seconds", "packs", "lost_core_seconds", "lost_gpu_seconds"});
  for (const UsageTotal& total : totals) {
    text +=
        csv_line({total.name, cell(total.core_seconds), cell(total.gpu_seconds), std::to_string(total.packs),
                  cell(total.lost_core_seconds), cell(total.lost_gpu_seconds)});
  }
  return text;
}

}  // namespace

Response get_usage(Grid& grid, const Request& request) {
  const UsageBy by = request.choice<UsageBy>("by").value_or(UsageBy::user);
  const auto format = request.choice<UsageFormat>("format");
  const auto age =
      check_field("since", [&] { return parse_duration(request.parameter("since").value_or("30d")); });
  const std::optional<std::string> asker = owner_limit(request);
  if (asker && by == UsageBy::worker)
    throw forbidden("only admins see usage by worker; ask by user, or by group");

  grid.coordinator.call(&CoordinatorCore::store_compute_time);
  const store::WallTime now(wall_time_ms());
  const UsageReport report =
      grid.readers.ask(store::report_usage, store::UsageQuestion{by, now - age, now, asker});
  if (format != UsageFormat::csv) return json_response(report);
  Response response = attachment(fmt::format("usage-by-{}.csv", name_of(by)), "text/csv; charset=utf-8");
  response.body = csv_of(report.items);
  return response;
}

}  // namespace traygrid::http
