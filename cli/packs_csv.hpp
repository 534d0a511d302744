// The packs.csv that `fetch` writes: each pack's index, parameters, state and exit code.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid::cli {

std::string packs_csv_header(const std::vector<std::string>& columns);
std::string packs_csv_line(const PackDetail& pack);

}  // namespace traygrid::cli
