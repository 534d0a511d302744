#include "kernels/apps/cryoem/particles/ctf.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "kernels/apps/cryoem/particles/geometry.hpp"

namespace traygrid::cryoem {
namespace {

using doctest::Approx;
using std::numbers::pi;

constexpr double box_angstroms = 300;

double value_of(const Ctf& ctf, double radius, double angle) {
  const auto& [xx, xy, yy, quartic, constant] = ctf.terms;
  const double x = radius * std::cos(angle);
  const double y = radius * std::sin(angle);
  return std::sin(xx * x * x + xy * x * y + yy * y * y + quartic * std::pow(radius, 4) + constant);
}

TEST_CASE("the CTF's terms give the textbook formula") {
  constexpr double wavelength = 0.0250793;  // Of electrons of 200 kV.
  const Ctf ctf = Ctf::of({200, 2.7, 0.07, 15000, 12000, 35, 20}, box_angstroms);
  for (const double radius : {0, 7, 30, 64}) {
    for (const double angle : {0.0, 0.6, 2.0}) {
      const double k = radius / box_angstroms;
      const double defocus = 13500 + 1500 * std::cos(2 * (angle - to_radians(35)));
      const double chi = pi * wavelength * defocus * k * k -
                         pi / 2 * 2.7e7 * std::pow(wavelength, 3) * std::pow(k, 4) + pi / 9;
      const double wanted = std::sqrt(1 - 0.07 * 0.07) * std::sin(chi) + 0.07 * std::cos(chi);
      CHECK(value_of(ctf, radius, angle) == Approx(wanted).epsilon(1e-3));
    }
  }
  CHECK(value_of(Ctf(), 9, 1) == Approx(1));
}

TEST_CASE("the mean square is near the mean around the circle") {
  constexpr int steps = 360;
  const Ctf ctf = Ctf::of({300, 2.7, 0.1, 15000, 14500, 35}, box_angstroms);
  for (const float radius : {0.0F, 5.0F, 12.0F, 20.0F, 33.0F, 45.0F}) {
    double sum = 0;
    for (int i = 0; i < steps; ++i) sum += std::pow(value_of(ctf, radius, pi * i / steps), 2);
    CHECK(ctf.mean_square(radius) == Approx(sum / steps).epsilon(0.005));
  }
}

}  // namespace
}  // namespace traygrid::cryoem
