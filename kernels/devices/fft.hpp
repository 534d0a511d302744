// Fourier transforms on the CPU. FFTW stands behind this header alone. It is GPL: only kernels link it.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <span>

namespace traygrid {

// The shortest length of at least `least` that transforms quickly. It is a multiple of 16.
int fast_fft_length(int least);

// A complex transform of one length, in place, in memory of its own. `Real` is float or double. Any thread
// may make one, and one thread at a time may use it.
template <typename Real>
class Fft {
 public:
  // With several `lines`, they lie one after another, and each is transformed.
  explicit Fft(std::size_t length, int lines = 1);
  Fft(Fft&& other) noexcept;
  Fft& operator=(Fft&& other) noexcept;
  ~Fft();

  // Zero at first.
  std::span<std::complex<Real>> values();
  // values[k] becomes the sum over j of values[j] exp(-2 pi i j k / length).
  void forward();
  // The same with +2 pi i. It does not divide by the length.
  void backward();

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
};

}  // namespace traygrid
