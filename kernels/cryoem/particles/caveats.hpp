// Looks out for what a STAR file says of its particles and Traygrid does not model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/cryoem/particles/particle_table.hpp"

namespace traygrid::cryoem {

class Caveats {
 public:
  Caveats(const ParticleTable& table, bool has_ctf);

  // Throws bad_input if the row's image would come out wrong. Of what only costs resolution it warns, once.
  void check_row(std::vector<std::string>& warnings);

 private:
  struct Watch {
    Field field;
    double neutral = 0;
    std::string_view subject;
  };

  const ParticleTable& table_;
  std::vector<Field> refused_;
  std::vector<Watch> ignored_;
};

}  // namespace traygrid::cryoem
