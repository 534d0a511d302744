// What a STAR file says of its particles, beyond their numbers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/apps/cryoem/particles/particle_table.hpp"

namespace traygrid::cryoem {

// Whether a STAR file's value says yes.
bool is_set(std::string_view flag);

// Names the limits of the method that concern these particles.
std::vector<std::string> caveats_of(const ParticleTable& table);

}  // namespace traygrid::cryoem
