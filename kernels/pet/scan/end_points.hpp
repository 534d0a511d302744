// Coincidences as text: a row for each, with the two ends of its line in millimetres.
#pragma once

#include "kernels/pet/scan/events.hpp"

namespace traygrid::pet {

std::uint64_t count_end_points(const EventFile& file, std::vector<std::string>& warnings);

void read_end_points(const EventFile& file, Records records, Subset subset, const EventVisitor& visit);

}  // namespace traygrid::pet
