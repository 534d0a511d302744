// A table of the crystals' efficiencies, as a scanner's normalisation gives them.
#pragma once

#include "kernels/apps/pet/scan/crystals.hpp"

namespace traygrid::pet {

// Gives one for each of the crystals, whose faces must have been measured. `events_count_crystals` says that
// the events name them by their places in that list. Throws bad_input unless the table has each crystal once.
std::vector<float> read_efficiencies(const Files& files, const std::string& name,
                                     std::span<const Crystal> crystals, bool events_count_crystals);

}  // namespace traygrid::pet
