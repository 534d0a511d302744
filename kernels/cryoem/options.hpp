// The options that the cryo-EM apps share, and checked readers for all.
#pragma once

#include "common/base/app_description.hpp"
#include "kernels/cryoem/particles/particle_file.hpp"
#include "kernels/cryoem/search/correlator.hpp"

namespace traygrid::cryoem {

Option particles_option(std::string help);
Option symmetry_option();
Option max_shift_option();
Option precision_option();
Option reference_pixel_option();
Option symmetry_check_option();
Option flag_option(std::string name, std::string help);

// Throws bad_input unless the option is from `least` to `most`.
std::optional<double> read_number(const Params& params, std::string_view name, double least, double most);

std::string read_text(const Params& params, std::string_view name);
bool read_flag(const Params& params, std::string_view name);
std::optional<double> read_reference_pixel(const Params& params);
std::vector<Rotation> read_symmetry(const Params& params);
double read_max_shift(const Params& params, const Box& box);
Precision read_precision(const Params& params);

// The file that the option "particles" names.
ParticleFile read_particles(const Params& params, const Files& inputs);

// The file `name`, and the stacks that it lists.
std::vector<std::string> files_of(const std::string& name, const Dataset& dataset);

}  // namespace traygrid::cryoem
