// The microscope's contrast transfer function, in RELION's convention: it is positive at zero frequency.
#pragma once

#include <array>
#include <numbers>

namespace traygrid::cryoem {

struct Microscopy {
  double kilovolts = 300;
  double spherical_aberration_mm = 2.7;
  double amplitude_contrast = 0.1;
  double defocus_u_angstroms = 0;
  double defocus_v_angstroms = 0;
  double defocus_degrees = 0;
  double phase_shift_degrees = 0;
  double scale = 1;
  double b_factor = 0;  // In Å².

  double wavelength_angstroms() const;
};

struct Ctf {
  // As in a Shot. By default the function is 1 everywhere.
  std::array<float, 5> terms{0, 0, 0, 0, std::numbers::pi_v<float> / 2};
  float scale = 1;
  float damping = 0;

  static Ctf of(const Microscopy& microscopy, double box_angstroms);

  // The same function, for a box that is `ratio` times as wide in Å.
  Ctf for_wider_box(double ratio) const;

  // Its value at a frequency, in cycles across the box, is the sine of its phase there, times its envelope.
  float phase_at(float x, float y) const;
  float envelope_at(float squared_radius) const;
  float at(float x, float y) const;

  // The mean of its square around the circle of this radius, in cycles across the box.
  float mean_square(float radius) const;
};

}  // namespace traygrid::cryoem
