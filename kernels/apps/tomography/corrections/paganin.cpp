// The filter is real and even, so two views go through it at once, as the parts of one complex image. The
// rows of padding are copies, and need no transform of their own.
#include "kernels/apps/tomography/corrections/paganin.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <numbers>
#include <vector>

#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/devices/fft.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

using Complex = std::complex<float>;
using std::numbers::pi;

constexpr int columns_at_once = 8;  // A cache line.

// One direction of the padded image. The pixels come first, then copies of the last and of the first.
struct Axis {
  Axis(int pixels, double length)
      : size(pixels), padded(pixels == 1 ? 1 : fast_fft_length(pixels + 2 * paganin_reach(length))) {
    for (int k = 0; k < padded; ++k)
      damping.push_back(static_cast<float>(std::pow(2 * pi * length * std::min(k, padded - k) / padded, 2)));
  }

  void pad(std::span<Complex> line) const {
    const auto seam = line.begin() + (size + padded) / 2;
    std::fill(line.begin() + size, seam, line[size - 1]);
    std::fill(seam, line.end(), line[0]);
  }

  int size;
  int padded;
  std::vector<float> damping;  // This direction's part of the divisor, at each frequency.
};

class Retrieval {
 public:
  Retrieval(std::span<float> sinograms, Shape shape, double length, int threads)
      : sinograms_(sinograms),
        shape_(shape),
        threads_(threads),
        across_(shape.columns, length),
        down_(shape.rows, length),
        spectra_(static_cast<std::size_t>(shape.rows) * across_.padded) {
    for (int thread = 0; thread < threads; ++thread) {
      row_transforms_.emplace_back(across_.padded);
      column_transforms_.emplace_back(down_.padded, columns_at_once);
    }
  }

  // They may be the same view.
  void filter(int one, int other) {
    parallel_for(threads_, shape_.rows,
                 [&](int row, int thread) { load_row(row, one, other, row_transforms_[thread]); });
    const std::vector<Range> parts = split({0, across_.padded}, columns_at_once);
    parallel_for(threads_, static_cast<int>(parts.size()),
                 [&](int part, int thread) { filter_columns(parts[part], column_transforms_[thread]); });
    parallel_for(threads_, shape_.rows,
                 [&](int row, int thread) { store_row(row, one, other, row_transforms_[thread]); });
  }

 private:
  std::span<float> line(int row, int view) const {
    const std::size_t index = static_cast<std::size_t>(row) * shape_.images + view;
    return sinograms_.subspan(index * shape_.columns, shape_.columns);
  }

  Complex* spectrum(int row) { return &spectra_[static_cast<std::size_t>(row) * across_.padded]; }

  // A line without any usable pixel, as between a detector's modules, borrows the nearest that has one.
  std::vector<float> transmission(int row, int view) const {
    const auto is_usable = [&](int other) {
      return 0 <= other && other < shape_.rows &&
             !std::ranges::all_of(line(other, view), [](float value) { return std::isnan(value); });
    };
    int distance = 0;
    while (distance < shape_.rows && !is_usable(row - distance) && !is_usable(row + distance)) ++distance;
    if (distance < shape_.rows) row += is_usable(row - distance) ? -distance : distance;
    const std::span<const float> integrals = line(row, view);
    std::vector<float> values(integrals.begin(), integrals.end());
    repair(values, shape_.columns);
    for (float& value : values) value = std::exp(-value);
    return values;
  }

  void load_row(int row, int one, int other, Fft<float>& transform) {
    const auto values = transform.values();
    std::ranges::transform(transmission(row, one), transmission(row, other), values.begin(),
                           [](float real, float imaginary) { return Complex(real, imaginary); });
    across_.pad(values);
    transform.forward();
    std::ranges::copy(values, spectrum(row));
  }

  void filter_columns(Range part, Fft<float>& transform) {
    const auto column = [&](std::size_t i) {
      return transform.values().subspan(i * down_.padded, down_.padded);
    };
    Complex* const values = transform.values().data();
    for (int row = 0; row < down_.size; ++row) {
      for (int i = 0; i < part.size(); ++i) values[i * down_.padded + row] = spectrum(row)[part.first + i];
    }
    for (int i = 0; i < part.size(); ++i) down_.pad(column(i));
    transform.forward();
    const float pixels = static_cast<float>(down_.padded) * static_cast<float>(across_.padded);
    for (int i = 0; i < part.size(); ++i) {
      const float base = 1 + across_.damping[part.first + i];
      for (int k = 0; k < down_.padded; ++k)
        values[i * down_.padded + k] *= 1 / (pixels * (base + down_.damping[k]));
    }
    transform.backward();
    for (int row = 0; row < down_.size; ++row) {
      for (int i = 0; i < part.size(); ++i) spectrum(row)[part.first + i] = values[i * down_.padded + row];
    }
  }

  void store_row(int row, int one, int other, Fft<float>& transform) {
    const auto values = transform.values();
    std::copy_n(spectrum(row), values.size(), values.begin());
    transform.backward();
    const auto store = [](float& integral, float transmitted) {
      const bool usable = !std::isnan(integral) && transmitted > 0 && std::isfinite(transmitted);
      integral = usable ? -std::log(transmitted) : std::numeric_limits<float>::quiet_NaN();
    };
    const std::span<float> real = line(row, one);
    const std::span<float> imaginary = line(row, other);
    for (int column = 0; column < shape_.columns; ++column) {
      store(real[column], values[column].real());
      store(imaginary[column], values[column].imag());
    }
  }

  std::span<float> sinograms_;
  Shape shape_;
  int threads_;
  Axis across_;
  Axis down_;
  std::vector<Complex> spectra_;            // [row][frequency across]
  std::vector<Fft<float>> row_transforms_;  // One of each for each thread.
  std::vector<Fft<float>> column_transforms_;
};

}  // namespace

double paganin_length_um(const Beam& beam) {
  constexpr double wavelength_um_at_1_kev = 1.239841984e-3;
  constexpr double um_per_mm = 1000;
  const double wavelength_um = wavelength_um_at_1_kev / beam.energy_kev;
  return std::sqrt(wavelength_um * beam.distance_mm * um_per_mm * beam.delta_over_beta / (4 * pi));
}

// The kernel falls off as exp(-distance / length); a short one rings for a few pixels more.
int paganin_reach(double length) {
  constexpr double lengths = 10;
  constexpr int least = 32;
  return std::max(least, static_cast<int>(std::ceil(lengths * length)));
}

void retrieve_phase(std::span<float> sinograms, Shape shape, double length, int threads) {
  Retrieval retrieval(sinograms, shape, length, threads);
  for (const Range pair : split({0, shape.images}, 2)) retrieval.filter(pair.first, pair.end - 1);
}

}  // namespace traygrid::fbp
