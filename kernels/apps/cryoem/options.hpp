// The options that the cryo-EM apps share, and checked readers for all.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/apps/cryoem/search/correlator.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::cryoem {

tg::Option particles_option();
tg::Option symmetry_option();
tg::Option max_shift_option();
tg::Option precision_option();
tg::Option reference_pixel_option();
tg::Option symmetry_check_option();
tg::Option diameter_option();
tg::Option mask_option();

std::optional<double> read_reference_pixel(const Params& params);
std::vector<Rotation> read_symmetry(const Params& params);
double read_max_shift(const Params& params, const Box& box);
Precision read_precision(const Params& params);

// What all searches by likelihood take from the user. Lengths are shares of the box, so they hold in any.
struct SearchOptions {
  std::vector<Rotation> symmetry;
  double particle_radius = 0;
  double max_shift = 0;
  Precision precision = Precision::fast;

  // Throws bad_input for one that is out of range for this box.
  static SearchOptions of(const Params& params, const Box& box);
};

// The file that the option "particles" names.
ParticleFile read_particles(const Params& params, const Files& inputs);

// The file `name`, and the stacks that it lists.
std::vector<std::string> files_of(const std::string& name, const Dataset& dataset);

}  // namespace traygrid::cryoem
