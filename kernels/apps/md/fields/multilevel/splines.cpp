#include "kernels/apps/md/fields/multilevel/splines.hpp"

#include <numbers>

#include "kernels/apps/md/fields/multilevel/multilevel.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int sharpening_radius = 32;

// The splines blur a kernel twice: where charges are spread, and where potentials are read. This gives the
// weight at `offset` of the filter that undoes both.
double sharpening(int offset) {
  constexpr int frequencies = 4 * sharpening_radius;
  double sum = 0;
  for (int i = 0; i < frequencies; ++i) {
    const double frequency = 2 * std::numbers::pi * i / frequencies;
    const double blur = (66 + 52 * std::cos(frequency) + 2 * std::cos(2 * frequency)) / 120;
    sum += std::cos(frequency * offset) / (blur * blur);
  }
  return sum / frequencies;
}

// Integrates over t from `lowest` to α by the rule of Gauss and Legendre.
std::vector<GaussianWeights> gaussians_above(double lowest) {
  constexpr std::array nodes{-0.8611363115940526, -0.3399810435848563, 0.3399810435848563,
                             0.8611363115940526};
  constexpr std::array shares{0.3478548451374538, 0.6521451548625461, 0.6521451548625461, 0.3478548451374538};
  const double half = (lattice_widths - lowest) / 2;
  std::vector<GaussianWeights> gaussians(nodes.size());
  for (int offset = -sharpening_radius; offset <= sharpening_radius; ++offset) {
    const double sharp = sharpening(offset);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const double t = lowest + half * (1 + nodes[i]);
      const double height = std::cbrt(2 * std::numbers::inv_sqrtpi * half * shares[i]);
      for (int x = -gaussian_radius; x <= gaussian_radius; ++x)
        gaussians[i][x + gaussian_radius] += height * sharp * std::exp(-t * t * (x - offset) * (x - offset));
    }
  }
  return gaussians;
}

}  // namespace

Taps restriction(int coarse) {
  return {2 * coarse - 3, {1 / 32.0F, 6 / 32.0F, 15 / 32.0F, 20 / 32.0F, 15 / 32.0F, 6 / 32.0F, 1 / 32.0F}};
}

Taps prolongation(int fine) {
  const int first = (fine >> 1) - 1;
  if (fine % 2 == 0) return {first, {6 / 32.0F, 20 / 32.0F, 6 / 32.0F}};
  return {first, {1 / 32.0F, 15 / 32.0F, 15 / 32.0F, 1 / 32.0F}};
}

const std::vector<GaussianWeights>& level_gaussians(bool is_top) {
  static const std::vector<GaussianWeights> below_top = gaussians_above(lattice_widths / 2);
  static const std::vector<GaussianWeights> at_top = gaussians_above(0);
  return is_top ? at_top : below_top;
}

}  // namespace traygrid::md::fields
