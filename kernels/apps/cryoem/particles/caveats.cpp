#include "kernels/apps/cryoem/particles/caveats.hpp"

#include "common/base/text.hpp"

namespace traygrid::cryoem {

bool is_set(std::string_view flag) {
  const std::string word = lower_case(flag);
  return word == "true" || word == "yes" || star_number(flag).value_or(0) != 0;
}

std::vector<std::string> caveats_of(const ParticleTable& table) {
  std::vector<std::string> caveats;
  if (table.field("rlnHelicalTubeID"))
    caveats.emplace_back("helical segments are treated as single particles, without helical symmetry");
  if (table.field("rlnTomoName") || table.field("rlnTomoParticleName"))
    caveats.emplace_back("images from tilt series are treated as independent particles");
  return caveats;
}

}  // namespace traygrid::cryoem
