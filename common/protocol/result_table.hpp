// A command's results as one table: what each pack has written, beside its parameters.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

// The columns come in three groups, in this order, and no name is in two. Only `results` differs from page to
// page. A row leaves out its empty cells.
struct ResultTable {
  using Row = std::map<std::string, std::string>;

  std::vector<std::string> parameters;
  std::vector<std::string> results;
  std::vector<std::string> status;
  std::vector<Row> items;
  std::vector<std::string> problems;  // Each says why a pack that is done has no results in the table.
  std::optional<std::string> next;
};
BOOST_DESCRIBE_STRUCT(ResultTable, (), (parameters, results, status, items, problems, next))

}  // namespace traygrid
