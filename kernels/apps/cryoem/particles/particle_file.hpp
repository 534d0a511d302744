// The file in which a user lists particles: a STAR file of RELION 3.0 or later, a .cs file of cryoSPARC, or a
// bare MRC stack.
#pragma once

#include <cmath>
#include <optional>

#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

// Where a particle was picked. Names are kept as hashes, which are 0 where the file has none.
struct Provenance {
  std::size_t micrograph = 0;
  std::size_t object =
      0;          // The tube, the particle of a tilt series, or the image that this one was made from.
  float x = NAN;  // In the micrograph's pixels.
  float y = NAN;
  bool has_half = false;
};

struct ParticleFile {
  Dataset dataset;  // Without rlnRandomSubset, the halves take turns by row.
  bool has_angles = false;
  bool has_origins = false;
  bool has_ctf = false;
  std::vector<std::string> warnings;
  std::vector<Provenance> provenance;  // By row.
};

// Checks every row, and the header and length of every stack. Throws bad_input, naming the line or the stack.
ParticleFile read_particle_file(const Files& files, const std::string& name);

struct PoseColumns {
  bool reference = false;             // rlnClassNumber.
  bool half = false;                  // rlnRandomSubset.
  bool probability = false;           // rlnMaxValueProbDistribution.
  std::vector<float> class_scores{};  // rlnClassScore, if there are any.
  bool pose = true;                   // The angles, the origin and the score.
};

// Writes the user's file again, as RELION 3.1 would, with the rows and the poses of `posed`. Every other
// column and table survives, and the images' names still lead to them.
void write_posed_star(const Files& files, const std::string& name, const Dataset& posed,
                      const PoseColumns& columns, Outputs& outputs, const std::string& output_name);

}  // namespace traygrid::cryoem
