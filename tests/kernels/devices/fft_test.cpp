#include "kernels/devices/fft.hpp"

#include <doctest/doctest.h>

#include <numbers>

namespace traygrid {

TEST_CASE_TEMPLATE("an impulse transforms to a wave, and back to itself times the length", Real, float,
                   double) {
  constexpr int length = 15;
  constexpr int place = 2;
  Fft<Real> fft(length);
  const auto value = [&](int k) { return std::complex<double>(fft.values()[k]); };
  fft.values()[place] = 1;

  fft.forward();
  for (int k = 0; k < length; ++k) {
    CHECK(std::abs(value(k) - std::polar(1.0, -2 * std::numbers::pi * place * k / length)) < 1e-6);
  }
  fft.backward();
  for (int k = 0; k < length; ++k) CHECK(std::abs(value(k) - (k == place ? length : 0.0)) < 1e-5);
}

}  // namespace traygrid
