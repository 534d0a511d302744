// The packs.csv among a command's results: each pack's index, parameters, state and exit code.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

std::string packs_csv_header(const std::vector<std::string>& columns);
std::string packs_csv_line(const PackDetail& pack);

}  // namespace traygrid
