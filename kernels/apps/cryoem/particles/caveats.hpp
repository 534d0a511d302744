// Looks out for what a STAR file says of its particles and Traygrid does not model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/apps/cryoem/particles/particle_table.hpp"

namespace traygrid::cryoem {

// Whether a STAR file's value says yes.
bool is_set(std::string_view flag);

class Caveats {
 public:
  explicit Caveats(const ParticleTable& table);

  // Warns, once for each, of what costs resolution.
  void check_row(std::vector<std::string>& warnings);

 private:
  struct Watch {
    Field field;
    double neutral = 0;
    std::string_view subject;
  };

  const ParticleTable& table_;
  std::vector<Watch> ignored_;
};

}  // namespace traygrid::cryoem
