#include "kernels/apps/md/fields/multilevel/choice.hpp"

#include "kernels/apps/md/fields/multilevel/multilevel.hpp"
#include "kernels/apps/md/fields/multilevel/splines.hpp"

namespace traygrid::md::fields {
namespace {

// A job with fewer atoms, or a shorter direct sum, keeps the exact result unless it asks otherwise.
constexpr std::size_t least_multilevel_atoms = 10'000;
constexpr double least_direct_seconds = 4;
constexpr double least_multilevel_gain = 3;

double frames_of(const Field& field) {
  return field.trajectory ? static_cast<double>(field.trajectory->frames.size()) : 1;
}

}  // namespace

tg::Option method_option() {
  return tg::choice("method", "auto|direct|msm",
                    "the exact sum, or multilevel summation, which auto takes for large systems");
}

Method read_method(const Params& params) {
  const std::string name = find_param<std::string>(params, "method").value();
  if (name == "auto") return Method::automatic;
  return name == "msm" ? Method::multilevel : Method::direct;
}

double multilevel_seconds(const Field& field, const Grid& grid) {
  constexpr double seconds_an_atom = 2e-7;
  constexpr double seconds_a_near_pair = 2e-9;  // For each of cutoff³ points.
  constexpr double seconds_a_lattice_point = 3e-8;
  constexpr double seconds_a_point = 3e-9;
  constexpr double atoms_a_cubic_angstrom = 0.12;
  const auto atoms = static_cast<double>(field.terms.size());
  const auto points = static_cast<double>(grid.points());
  const double step = lattice_step(grid.spacing);
  const double near_atoms = std::min(atoms, points * std::pow(grid.spacing, 3) * atoms_a_cubic_angstrom);
  const double batches =
      std::max(1 / frames_of(field), atoms / static_cast<double>(multilevel_batch_terms(grid.points())));
  return atoms * seconds_an_atom +
         near_atoms * std::min(std::pow(near_cutoff(step), 3), points) * seconds_a_near_pair +
         batches * points * (seconds_a_point + seconds_a_lattice_point / std::pow(step, 3));
}

bool takes_multilevel(const Field& field, const Grid& grid, double direct_seconds) {
  if (field.method == Method::direct || field.method == Method::multilevel)
    return field.method == Method::multilevel;
  const double gain = direct_seconds / multilevel_seconds(field, grid);
  if (field.method == Method::quicker) return gain > 1;
  return field.terms.size() >= least_multilevel_atoms &&
         frames_of(field) * direct_seconds >= least_direct_seconds && gain >= least_multilevel_gain;
}

std::uint64_t multilevel_memory_bytes(const Field& field, const Layout& layout) {
  constexpr double bytes_a_term = 240;  // It is placed and sorted, and lets the threads have lattices.
  constexpr double bytes_a_lattice_point = 24;
  const double step = lattice_step(layout.file.grid.spacing);
  const Shape shape = layout.file.shape();
  const double terms = std::min(static_cast<double>(field.terms.size()) * layout.frames,
                                static_cast<double>(multilevel_batch_terms(layout.points(layout.slabs - 1))));
  double points = 1;
  for (const int size : {layout.planes(layout.slabs - 1).size(), shape.rows, shape.columns})
    points *= size / step + 2 * gaussian_radius + 3 * spline_points;
  const double interpolated = spline_points * sizeof(float) * static_cast<double>(shape.image_pixels());
  return static_cast<std::uint64_t>(terms * bytes_a_term + points * bytes_a_lattice_point + interpolated);
}

}  // namespace traygrid::md::fields
