#include "kernels/apps/cryoem/preparation/spectrum_mender.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/maps/resampling.hpp"

namespace traygrid::cryoem {
namespace {

constexpr float least_ctf = 0.05F;  // Dividing by less would only raise what rounding and cropping have left.

void transpose(std::span<std::complex<float>> values, std::size_t side) {
  for (std::size_t row = 0; row < side; ++row) {
    for (std::size_t column = 0; column < row; ++column)
      std::swap(values[row * side + column], values[column * side + row]);
  }
}

float frequency(int index, int side) { return static_cast<float>(2 * index < side ? index : index - side); }

}  // namespace

void SpectrumMender::tabulate(int place, const Box& stored) {
  if (place == place_ && points_.size() == stored.pixels() && stored.pixel_angstroms == pixel_angstroms_)
    return;
  place_ = place;
  pixel_angstroms_ = stored.pixel_angstroms;
  points_.assign(stored.pixels(), {1});
  for (int i = 0; place >= 0 && i < std::ssize(points_); ++i) {
    const auto [odd, even] =
        dataset_.aberrations[place].phases_at(frequency(i / stored.size, stored.size) / stored.angstroms(),
                                              frequency(i % stored.size, stored.size) / stored.angstroms());
    points_[i] = {std::polar(1.0F, -odd), even};
  }
}

// Flipping the phases again undoes a flip, and dividing undoes a product. Where the aberrations make the true
// CTF differ from the particle's, the image gets the sign of the particle's, so nothing ever cancels.
void SpectrumMender::mend(std::span<float> image, const Particle& particle) {
  const int place = dataset_.preparation.corrects_aberrations ? particle.aberrations : -1;
  if (place < 0 && particle.treatment == CtfTreatment::none) return;
  const Box stored = dataset_.stored_box(particle);
  const int side = stored.size;
  if (place >= 0 && dataset_.aberrations[place].magnification != Aberrations().magnification) {
    const auto [a, b, c, d] = dataset_.aberrations[place].magnification;
    warp(image, side, {a, c, b, d});
  }
  tabulate(place, stored);
  if (!fft_ || fft_->values().size() != stored.pixels()) fft_.emplace(side, side);
  const std::span<std::complex<float>> values = fft_->values();
  std::ranges::copy(image, values.begin());
  fft_->forward();
  transpose(values, side);
  fft_->forward();
  const Ctf ctf = particle.ctf.for_wider_box(stored.angstroms() / dataset_.box.angstroms());
  for (int i = 0; i < side * side; ++i) {
    const float x = frequency(i / side, side);
    const float y = frequency(i % side, side);
    const float phase = ctf.phase_at(x, y);
    const float modelled = std::sin(phase);
    const float actual = points_[i].even_phase == 0 ? modelled : std::sin(phase - points_[i].even_phase);
    const float size = particle.treatment == CtfTreatment::premultiplied
                           ? std::max(std::abs(actual) * ctf.envelope_at(x * x + y * y), least_ctf)
                           : 1;
    const float sign = particle.treatment == CtfTreatment::none ? modelled * actual : modelled;
    values[i] *= points_[i].turn_back / (std::copysign(size, sign) * static_cast<float>(stored.pixels()));
  }
  fft_->backward();
  transpose(values, side);
  fft_->backward();
  std::ranges::transform(values, image.begin(), [](std::complex<float> value) { return value.real(); });
}

}  // namespace traygrid::cryoem
