// Undoes what has been done to an image's spectrum beyond its plain CTF: by the microscope's aberrations, and
// by a program that flipped its phases or premultiplied it.
#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/devices/fft.hpp"

namespace traygrid::cryoem {

// One thread at a time may use it. It keeps the phases of the last aberrations.
class SpectrumMender {
 public:
  explicit SpectrumMender(const Dataset& dataset) : dataset_(dataset) {}

  // The image has the particle's stored box.
  void mend(std::span<float> image, const Particle& particle);

 private:
  struct Point {
    std::complex<float> turn_back;  // Undoes the odd phase.
    float even_phase = 0;
  };

  void tabulate(int place, const Box& stored);

  const Dataset& dataset_;
  std::optional<Fft<float>> fft_;  // It transforms all rows of an image.
  std::vector<Point> points_;      // [x][y], for these aberrations and this pixel:
  int place_ = -1;
  double pixel_angstroms_ = 0;
};

}  // namespace traygrid::cryoem
