// What a client needs to put a job together, so that it has no copy of this knowledge.
#include <ranges>

#include "common/base/table.hpp"
#include "common/protocol/job_options.hpp"
#include "master/http/routes.hpp"

namespace traygrid {
BOOST_DESCRIBE_ENUM(DecimalComma, refuse, convert, keep)
}

namespace traygrid::http {

Response get_job_options(Grid& /*grid*/, const Request& /*request*/) {
  return json_response(Page<JobOption>{job_options()});
}

Response post_table(Grid& /*grid*/, const Request& request) {
  const std::string used = request.parameter("columns").value_or("");
  std::vector<std::string> columns;
  for (const auto name : std::views::split(used, '\n')) columns.emplace_back(name.begin(), name.end());
  const TableOptions options{request.parameter("encoding").value_or(""),
                             request.choice<DecimalComma>("decimal_comma").value_or(DecimalComma::refuse)};
  return json_response(
      parse_table(request.body, request.parameter("name").value_or("the table"), columns, options));
}

}  // namespace traygrid::http
