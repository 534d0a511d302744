#include "kernels/formats/molecules/radii.hpp"

#include <algorithm>

namespace traygrid::md {
namespace {

constexpr double bead_radius = 2.35;
constexpr double unknown_radius = 1.5;
constexpr double metal_radius = 2;  // Neither paper has most transition metals, or the rare earths.

// These are the van der Waals radii of Bondi (1964), or else of Mantina and others (2009). The index is the
// atomic number, and 0 marks an element that neither paper has.
constexpr std::array<double, 93> published_radii{
    unknown_radius,
    // Hydrogen to argon.
    1.20, 1.40, 1.81, 1.53, 1.92, 1.70, 1.55, 1.52, 1.47, 1.54, 2.27, 1.73, 1.84, 2.10, 1.80, 1.80, 1.75,
    1.88,
    // Potassium to krypton.
    2.75, 2.31, 0, 0, 0, 0, 0, 0, 0, 1.63, 1.40, 1.39, 1.87, 2.11, 1.85, 1.90, 1.83, 2.02,
    // Rubidium to xenon.
    3.03, 2.49, 0, 0, 0, 0, 0, 0, 0, 1.63, 1.72, 1.58, 1.93, 2.17, 2.06, 2.06, 1.98, 2.16,
    // Caesium to lutetium.
    3.43, 2.68, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    // Hafnium to uranium.
    0, 0, 0, 0, 0, 0, 1.75, 1.66, 1.55, 1.96, 2.02, 2.07, 1.97, 2.02, 2.20, 3.48, 2.83, 0, 0, 0, 1.86};

double element_radius(int element) {
  const bool is_known = element < std::ssize(published_radii) && published_radii[element] > 0;
  return is_known ? published_radii[element] : metal_radius;
}

}  // namespace

double radius_of(const Atom& atom) {
  if (atom.site == Site::dummy) return 0;
  return atom.site == Site::bead ? bead_radius : element_radius(atom.element);
}

bool has_radii(const Structure& structure) {
  return std::ranges::any_of(structure.atoms, [](const Atom& atom) { return atom.radius > 0; });
}

std::vector<float> radii_of(const Structure& structure) {
  const bool is_given = has_radii(structure);
  std::vector<float> radii(structure.atoms.size());
  std::ranges::transform(structure.atoms, radii.begin(), [&](const Atom& atom) {
    return static_cast<float>(is_given ? std::max(atom.radius, 0.0) : radius_of(atom));
  });
  return radii;
}

}  // namespace traygrid::md
