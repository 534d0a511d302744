#include "cli/failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/quantities.hpp"

namespace traygrid::cli {

std::string Cause::text() const {
  constexpr std::size_t most_named = 8;
  std::vector<std::int64_t> named = indices;
  std::ranges::sort(named);
  named.resize(std::min(named.size(), most_named));
  return fmt::format("{} ({}{}): {}{}{}", counted(count, "pack"), fmt::join(named, ", "),
                     count > std::ssize(named) ? ", ..." : "", error, last_line.empty() ? "" : ": ",
                     last_line);
}

std::vector<Cause> causes_of(Session& session, const JobStatus& job) {
  if (job.packs.failed == 0) return {};
  return session.get<Page<Cause>>(job_route(job.id, "/failures")).items;
}

}  // namespace traygrid::cli
