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

// At most so many points of the finest lattice matter to these planes.
double lattice_points(const Layout& layout, int planes) {
  const Shape shape = layout.file.shape();
  double points = 1;
  for (const int size : {planes, shape.rows, shape.columns})
    points *= size / lattice_step(layout.file.grid.spacing) + 2 * gaussian_radius + 3 * spline_points;
  return points;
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
  const double batches = std::max(
      1 / frames_of(field), atoms / static_cast<double>(multilevel_batch_terms(grid.points(), grid.spacing)));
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

bool can_share_lattices(const Field& field, const Layout& layout, std::size_t slots) {
  constexpr std::size_t most_terms = 4'000'000;
  constexpr double most_points = 3e7;
  return layout.is_multilevel && !field.trajectory && static_cast<std::size_t>(layout.slabs) >= 2 * slots &&
         field.terms.size() <= most_terms &&
         lattice_points(layout, layout.file.shape().images) <= most_points;
}

std::uint64_t multilevel_memory_bytes(const Field& field, const Layout& layout) {
  constexpr double bytes_a_term = 240;  // It is placed and sorted, and lets the threads have lattices.
  constexpr double bytes_a_lattice_point = 24;
  const Shape shape = layout.file.shape();
  std::size_t terms = field.terms.size() * layout.frames;
  int planes = shape.images;
  if (!layout.shares_lattices) {
    terms =
        std::min(terms, multilevel_batch_terms(layout.points(layout.slabs - 1), layout.file.grid.spacing));
    planes = layout.planes(layout.slabs - 1).size();
  }
  const std::uint64_t interpolated = spline_points * sizeof(float) * shape.image_pixels();
  return interpolated + static_cast<std::uint64_t>(static_cast<double>(terms) * bytes_a_term +
                                                   lattice_points(layout, planes) * bytes_a_lattice_point);
}

}  // namespace traygrid::md::fields
