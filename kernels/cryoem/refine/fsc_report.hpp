// The Fourier shell correlation, for people. Shell 0 is left out.
#pragma once

#include <optional>
#include <string>

#include "kernels/cryoem/shots.hpp"

namespace traygrid::cryoem {

// The columns are resolution, in Å, and fsc.
std::string fsc_csv(const Shells& fsc, const Box& box);

// `curves` has one for each iteration; the last stands out. `radius` is the resolution, if one was earned.
std::string fsc_svg(const std::vector<Shells>& curves, const Box& box, std::optional<double> radius);

}  // namespace traygrid::cryoem
