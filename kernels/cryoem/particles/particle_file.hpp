// The file in which a user lists particles: a STAR file of RELION 3.0 or later, or a bare MRC stack.
#pragma once

#include <optional>

#include "kernels/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

struct ParticleFile {
  Dataset dataset;  // Without rlnRandomSubset, the halves take turns by row.
  bool has_angles = false;
  bool has_ctf = false;
  bool has_pixel_size = false;  // If not, the pixel is 1 Å.
  std::vector<std::string> warnings;
};

// Checks every row, and the header and length of every stack. Throws bad_input, naming the line or the stack.
ParticleFile read_particle_file(const Files& files, const std::string& name);

struct PoseColumns {
  bool reference = false;  // rlnClassNumber.
  bool half = false;       // rlnRandomSubset.
};

// Writes the user's file again, as RELION 3.1 would, with the poses of `posed`, which holds all its
// particles. Every other column and table survives, and the images' names still lead to them.
void write_posed_star(const Files& files, const std::string& name, const Dataset& posed, PoseColumns columns,
                      Outputs& outputs, const std::string& output_name);

}  // namespace traygrid::cryoem
