// Coincidences as text: a row for each, with the two ends of its line in millimetres.
#pragma once

#include "kernels/apps/pet/scan/events.hpp"

namespace traygrid::pet {

inline std::string unused_flights(const std::string& name) {
  return name + " has times of flight, which were not used: give their resolution with --tof";
}

std::uint64_t count_end_points(const EventFile& file, EventFields wanted, std::vector<std::string>& warnings);

void read_end_points(const EventFile& file, EventFields wanted, Records records, Subset subset,
                     const EventVisitor& visit);

// Throws bad_input unless the first of the records end in the crystals, whose faces must have been measured.
void check_end_points(const EventFile& file, std::uint64_t records, float pitch_mm);

}  // namespace traygrid::pet
