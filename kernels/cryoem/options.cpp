#include "kernels/cryoem/options.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "kernels/cryoem/particles/cryosparc.hpp"
#include "kernels/cryoem/particles/symmetry.hpp"

namespace traygrid::cryoem {

Option particles_option(std::string help) {
  return {.name = "particles",
          .type = Option::Type::file,
          .placeholder = "PARTICLES",
          .help = std::move(help),
          .positional = true,
          .required = true};
}

Option symmetry_option() {
  return {.name = "symmetry",
          .type = Option::Type::text,
          .placeholder = "GROUP",
          .help = "the map's point group, on RELION's axes: Cn, Dn, T, O, or I1 to I4",
          .fallback = std::string("C1")};
}

Option max_shift_option() {
  return {
      .name = "max-shift",
      .type = Option::Type::number,
      .placeholder = "PX",
      .help = "how far from the centre to look for a particle, in x and in y; by default a tenth of the box"};
}

Option precision_option() {
  return {.name = "precision",
          .type = Option::Type::choice,
          .placeholder = "NAME",
          .help = "fast lets a GPU search the grid in half precision; poses are always refined in single",
          .fallback = std::string("fast"),
          .choices = {"fast", "full"}};
}

Option reference_pixel_option() {
  return {.name = "reference-pixel",
          .type = Option::Type::number,
          .placeholder = "ANGSTROM",
          .help = "the pixel size of the reference, where its file states none or a wrong one"};
}

Option symmetry_check_option() {
  return flag_option("no-symmetry-check",
                     "impose --symmetry as it is, even if the input does not show it on RELION's axes");
}

Option flag_option(std::string name, std::string help) {
  return {.name = std::move(name), .type = Option::Type::flag, .help = std::move(help)};
}

std::optional<double> read_number(const Params& params, std::string_view name, double least, double most) {
  const auto number = find_param<double>(params, name);
  if (number && (*number < least || *number > most))
    throw bad_input("--{} must be from {:.10g} to {:.10g}, not {}", name, least, most, *number);
  return number;
}

std::string read_text(const Params& params, std::string_view name) {
  return find_param<std::string>(params, name).value();
}

bool read_flag(const Params& params, std::string_view name) {
  return find_param<bool>(params, name).value_or(false);
}

std::optional<double> read_reference_pixel(const Params& params) {
  return read_number(params, "reference-pixel", 0.01, 1000);
}

std::vector<Rotation> read_symmetry(const Params& params) {
  return point_group(read_text(params, "symmetry"));
}

double read_max_shift(const Params& params, const Box& box) {
  return read_number(params, "max-shift", 0, box.nyquist()).value_or(box.size / 10.0);
}

Precision read_precision(const Params& params) {
  return read_text(params, "precision") == "full" ? Precision::full : Precision::fast;
}

// cryoSPARC's particles always have a CTF, but a job may leave it in a second file.
ParticleFile read_particles(const Params& params, const Files& inputs) {
  const std::string name = read_text(params, "particles");
  ParticleFile file = read_particle_file(inputs, name);
  if (!file.has_ctf && is_cryosparc_file(inputs, name)) {
    throw bad_input(
        "{} has no ctf/df1_A: export the particles in cryoSPARC, which joins a job's .cs file with its "
        "passthrough "
        "file; for images without a CTF, give their stack",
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
