// Fourier transforms of images and volumes, on any device. Neither direction divides by the size.
//
// Interpolating a spectrum fades the box toward its faces. So for a lattice that is interpolated, both
// directions raise the real side by as much.
#pragma once

#include "kernels/apps/cryoem/engine/engine.hpp"

namespace traygrid::cryoem {

class Transforms {
 public:
  explicit Transforms(Engine& engine) : engine_(engine) {}

  // `pixels` holds so many images, or one volume. `spectra` has its lattice, and gets an array if it needs
  // one.
  void forward(const Array& pixels, int images, Spectra& spectra);

  // The adjoint: each pixel is the real part of the sum over the kept half of the spectrum. `floats` is
  // spectrum_floats or sum_floats.
  void backward(const Spectra& spectra, int floats, int images, Array& pixels);

 private:
  Engine& engine_;
  std::unique_ptr<Array> after_x_;
  std::unique_ptr<Array> after_y_;
};

}  // namespace traygrid::cryoem
