#include "kernels/apps/cryoem/options.hpp"

#include <algorithm>

#include "common/base/app_description.hpp"
#include "common/base/error.hpp"
#include "kernels/apps/cryoem/particles/cryosparc.hpp"
#include "kernels/apps/cryoem/particles/symmetry.hpp"

namespace traygrid::cryoem {

tg::Option particles_option() {
  return tg::file_argument("particles", "PARTICLES", "a STAR or .cs file, or a stack of images");
}

tg::Option symmetry_option() {
  return {.name = "symmetry",
          .type = TG_TEXT,
          .placeholder = "GROUP",
          .help = "the map's point group, on RELION's axes: Cn, Dn, T, O, or I1 to I4",
          .fallback = "C1"};
}

tg::Option max_shift_option() {
  return tg::number(
      "max-shift", "PX", {},
      "how far from the centre to look for a particle, in x and in y; by default a tenth of the box");
}

tg::Option precision_option() {
  return tg::choice("precision", "fast|full",
                    "fast lets a GPU search the grid in half precision; poses are always refined in single");
}

tg::Option reference_pixel_option() {
  return tg::number("reference-pixel", "ANGSTROM", {0.01, 1000},
                    "the pixel size of the reference, where its file states none or a wrong one");
}

tg::Option symmetry_check_option() {
  return tg::flag("no-symmetry-check",
                  "impose --symmetry as it is, even if the input does not show it on RELION's axes");
}

tg::Option diameter_option() {
  return tg::number("diameter", "ANGSTROM", {},
                    "the particle's; the references are cleared outside it. By default the box");
}

tg::Option mask_option() {
  return {.name = "mask",
          .type = TG_FILE,
          .placeholder = "MAP",
          .help = "values from 0 to 1 to multiply the references by"};
}

std::optional<double> read_reference_pixel(const Params& params) {
  return find_param<double>(params, "reference-pixel");
}

std::vector<Rotation> read_symmetry(const Params& params) {
  return point_group(find_param<std::string>(params, "symmetry").value_or("C1"));
}

double read_max_shift(const Params& params, const Box& box) {
  return bounded_param(params, "max-shift", 0, box.nyquist()).value_or(box.size / 10.0);
}

Precision read_precision(const Params& params) {
  return text_param(params, "precision") == "full" ? Precision::full : Precision::fast;
}

SearchOptions SearchOptions::of(const Params& params, const Box& box) {
  constexpr double least_diameter_pixels = 8;
  const auto diameter =
      bounded_param(params, "diameter", least_diameter_pixels * box.pixel_angstroms, 2 * box.angstroms());
  return {read_symmetry(params), diameter.value_or(box.angstroms()) / box.angstroms() / 2,
          read_max_shift(params, box) / box.size, read_precision(params)};
}

// cryoSPARC's particles always have a CTF, but a job may leave it in a second file.
ParticleFile read_particles(const Params& params, const Files& inputs) {
  const std::string name = text_param(params, "particles");
  ParticleFile file = read_particle_file(inputs, name);
  if (!file.has_ctf && is_cryosparc_file(inputs, name)) {
    throw bad_input(
        "{} has no ctf/df1_A: export the particles in cryoSPARC, which joins a job's .cs file with its "
        "passthrough file; for images without a CTF, give their stack",
        name);
  }
  return file;
}

std::vector<std::string> files_of(const std::string& name, const Dataset& dataset) {
  std::vector<std::string> files{name};
  std::ranges::transform(dataset.stacks, std::back_inserter(files), &Stack::name);
  return files;
}

}  // namespace traygrid::cryoem
