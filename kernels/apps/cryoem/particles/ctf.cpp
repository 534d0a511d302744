#include "kernels/apps/cryoem/particles/ctf.hpp"

#include <cmath>

#include "kernels/apps/cryoem/particles/geometry.hpp"

namespace traygrid::cryoem {

double Microscopy::wavelength_angstroms() const {
  const double volts = 1000 * kilovolts;
  return 12.2643247 / std::sqrt(volts * (1 + 0.978466e-6 * volts));
}

// √(1 - w²) sin χ + w cos χ = sin(χ + asin w), with χ = π λ Δf k² - π/2 Cs λ³ k⁴ + the phase shift.
Ctf Ctf::of(const Microscopy& microscopy, double box_angstroms) {
  constexpr double angstroms_per_mm = 1e7;
  const double wavelength = microscopy.wavelength_angstroms();
  const double squared_step = 1 / (box_angstroms * box_angstroms);
  const double per_defocus = std::numbers::pi * wavelength * squared_step;
  const double mean = per_defocus * (microscopy.defocus_u_angstroms + microscopy.defocus_v_angstroms) / 2;
  const double spread = per_defocus * (microscopy.defocus_u_angstroms - microscopy.defocus_v_angstroms) / 2;
  const double twice = 2 * to_radians(microscopy.defocus_degrees);
  const double quartic = -std::numbers::pi / 2 * microscopy.spherical_aberration_mm * angstroms_per_mm *
                         std::pow(wavelength, 3) * squared_step * squared_step;
  return {
      {static_cast<float>(mean + spread * std::cos(twice)), static_cast<float>(2 * spread * std::sin(twice)),
       static_cast<float>(mean - spread * std::cos(twice)), static_cast<float>(quartic),
       static_cast<float>(std::asin(microscopy.amplitude_contrast) +
                          to_radians(microscopy.phase_shift_degrees))},
      static_cast<float>(microscopy.scale),
      static_cast<float>(microscopy.b_factor / 4 * squared_step)};
}

Ctf Ctf::for_wider_box(double ratio) const {
  const auto& [xx, xy, yy, quartic, constant] = terms;
  const auto factor = static_cast<float>(1 / (ratio * ratio));
  return {
      {xx * factor, xy * factor, yy * factor, quartic * factor * factor, constant}, scale, damping * factor};
}

float Ctf::phase_at(float x, float y) const {
  const auto& [xx, xy, yy, quartic, constant] = terms;
  const float squared = x * x + y * y;
  return xx * x * x + xy * x * y + yy * y * y + quartic * squared * squared + constant;
}

float Ctf::envelope_at(float squared_radius) const {
  return damping == 0 ? scale : scale * std::exp(-damping * squared_radius);
}

float Ctf::at(float x, float y) const { return std::sin(phase_at(x, y)) * envelope_at(x * x + y * y); }

// Astigmatism blurs the rings by a Bessel function, for which a Gaussian of the same curvature stands in.
float Ctf::mean_square(float radius) const {
  const auto& [xx, xy, yy, quartic, constant] = terms;
  const float squared = radius * radius;
  const float phase = (xx + yy) / 2 * squared + quartic * squared * squared + constant;
  const float blur = ((xx - yy) * (xx - yy) + xy * xy) / 4 * squared * squared;
  const float envelope = envelope_at(squared);
  return (1 - std::cos(2 * phase) * std::exp(-blur)) / 2 * envelope * envelope;
}

}  // namespace traygrid::cryoem
