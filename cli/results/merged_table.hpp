// The table of --merge: each pack's small JSON or CSV, beside its parameters. The master reads the files.
#pragma once

#include "cli/session.hpp"
#include "common/base/table_rows.hpp"

namespace traygrid::cli {

class MergedTable {
 public:
  // Warns of the packs whose file is missing or unreadable. Throws bad_input if that is so for all that are
  // done.
  MergedTable(Session& session, const JobStatus& job, const std::string& file);

  // Gives it as CSV, a piece at a time.
  void write(const std::function<void(std::string_view)>& take) const;

 private:
  std::vector<std::string> columns_;  // In the order in which they came up, which the rows have too.
  std::vector<std::size_t> order_;    // In which they are written.
  TableRows rows_;
};

}  // namespace traygrid::cli
