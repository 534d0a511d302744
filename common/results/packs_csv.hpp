// The packs.csv among a command's results: each pack's index and parameters, and how it went.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

// A line of CSV that a spreadsheet can safely open.
std::string csv_line(const std::vector<std::string>& cells);

// The index comes first, then the job's own `columns`, and then the pack's status.
std::vector<std::string> packs_csv_columns(const std::vector<std::string>& columns);
std::vector<std::string> packs_csv_cells(const PackDetail& pack);

inline std::string packs_csv_header(const std::vector<std::string>& columns) {
  return csv_line(packs_csv_columns(columns));
}
inline std::string packs_csv_line(const PackDetail& pack) { return csv_line(packs_csv_cells(pack)); }

}  // namespace traygrid
