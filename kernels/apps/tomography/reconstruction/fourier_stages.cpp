// The Fourier method, on the CPU. A filtered view is a sum of waves, so a slice is
//   sum over views and k of  spectrum[view][k] exp(2 pi i k (center + x cosine - y sine) / length),
// which is one two-dimensional transform, once the terms are spread onto a grid twice as fine as the slice
// needs. The spreading kernel's own transform is divided out at the end. Two slices go as one complex one.
//
// The grid is never whole. Each band of its rows is spread, transformed and cropped while it is in the cache.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "kernels/apps/tomography/reconstruction/gridding.hpp"
#include "kernels/apps/tomography/reconstruction/ramp_filter.hpp"
#include "kernels/apps/tomography/reconstruction/stages.hpp"
#include "kernels/devices/fft.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

using Complex = std::complex<float>;
using std::numbers::pi;

constexpr int margin = gridding_taps - 1;
constexpr int phases = 1 << gridding_phase_bits;
constexpr int band_rows = 32;
constexpr int strip_columns = 16;
constexpr int views_in_item = 8;

// The exponential of a semicircle (Barnett, Magland and af Klinteberg, 2019), `distance` cells from its
// middle.
double spreading_kernel(double distance) {
  constexpr double steepness = 2.3 * gridding_taps;
  return std::exp(steepness * (std::sqrt(std::max(0.0, 1 - std::pow(2 * distance / gridding_taps, 2))) - 1));
}

double kernel_transform(double cycles_per_cell) {
  constexpr int steps = 64;
  double sum = 0;
  for (int step = 0; step < steps; ++step) {
    const double distance = (step + 0.5) / steps * gridding_taps / 2;
    sum += spreading_kernel(distance) * std::cos(2 * pi * cycles_per_cell * distance);
  }
  return sum * gridding_taps / steps;
}

// The filter wraps around only in the corners, which not every view sees, and only with its faint tail.
int view_length(const Geometry& geometry) {
  const double far_edge = std::max(geometry.center, geometry.columns - 1 - geometry.center);
  constexpr double slack = 0.95;
  return fast_fft_length(
      std::max(shortest_filter, static_cast<int>(slack * (geometry.columns + 2 * far_edge))));
}

// The filter, the blur of the direct method's linear interpolation, and the shift to the axis.
std::vector<Complex> view_response(const Geometry& geometry, int length) {
  const std::vector<float> filter = filter_response(geometry.filter, length);
  std::vector<Complex> response(length);
  for (int index = 0; index < length; ++index) {
    const double half_angle = pi * (index < length / 2 ? index : index - length) / length;
    const double blur = index == 0 ? 1 : std::pow(std::sin(half_angle) / half_angle, 2);
    response[index] = filter[index] * blur * std::polar(1.0, 2 * half_angle * geometry.center);
  }
  return response;
}

std::int64_t to_fixed(double cells) { return std::llround(std::ldexp(cells, gridding_fraction_bits)); }

class FourierStages final : public Stages {
 public:
  FourierStages(const Geometry& geometry, int threads)
      : geometry_(geometry),
        threads_(threads),
        side_(geometry.columns),
        length_(view_length(geometry)),
        grid_(fast_fft_length(2 * side_)),
        pitch_(grid_ + 8),
        response_(view_response(geometry, length_)),
        strips_(pieces_of({0, side_}, strip_columns)),
        spectra_(geometry.angles.size() * length_),
        cropped_(strips_.size() * (grid_ + margin) * strip_columns) {
    for (int phase = 0; phase < phases; ++phase) {
      for (int i = 0; i < 2 * gridding_taps; ++i) {
        const int cell = i / 2 - 1;
        weights_.at[phase][i] =
            static_cast<float>(spreading_kernel(cell - static_cast<double>(phase) / phases));
      }
    }
    for (int x = -side_ / 2; x < side_ - side_ / 2; ++x)
      gains_.push_back(static_cast<float>(1 / kernel_transform(static_cast<double>(x) / grid_)));
    const double cells_per_sample = static_cast<double>(grid_) / length_;
    for (const double angle : geometry.angles) {
      spokes_.push_back({to_fixed(cells_per_sample * std::cos(angle)),
                         to_fixed(-cells_per_sample * std::sin(angle)),
                         &spectra_[spokes_.size() * length_ + length_ / 2]});
    }
    for (int thread = 0; thread < threads; ++thread) {
      benches_.push_back({Fft<float>(length_), Fft<float>(grid_), Fft<float>(grid_, strip_columns),
                          std::vector<Complex>((band_rows + 2 * margin) * pitch_)});
    }
  }

  int slices_at_once() const override { return 2; }
  int views_at_once() const override { return static_cast<int>(spokes_.size()); }
  int rows_at_once() const override { return side_; }

  void filter(const Batch& batch, Extent views) override {
    share_out(pieces_of(views, views_in_item), [&](Extent some, Bench& bench) {
      for (int view = some.first; view < some.end(); ++view) transform_view(batch, view, bench.view);
    });
  }

  void back_project(const Batch& batch, Extent /*views*/, Extent /*rows*/) override {
    share_out(pieces_of({0, grid_ + margin}, band_rows),
              [&](Extent rows, Bench& bench) { transform_band(rows, bench); });
    share_out(strips_, [&](Extent columns, Bench& bench) {
      load_strip(columns, bench.strip.values());
      bench.strip.backward();
      store_strip(columns, bench.strip.values(), batch);
    });
  }

 private:
  // What one thread works with.
  struct Bench {
    Fft<float> view;
    Fft<float> row;
    Fft<float> strip;
    std::vector<Complex> band;
  };

  void share_out(const std::vector<Extent>& parts, const std::function<void(Extent, Bench&)>& work) {
    parallel_for(threads_, static_cast<int>(parts.size()),
                 [&](int item, int thread) { work(parts[item], benches_[thread]); });
  }

  // Where the transform wants the grid's `cell`, and where it leaves a `pixel`.
  int place_of_cell(int cell) const { return cell > grid_ / 2 ? cell - 1 - grid_ / 2 : cell - 1 + grid_ / 2; }
  int place_of_pixel(int pixel) const { return pixel - side_ / 2 + (pixel < side_ / 2 ? grid_ : 0); }

  Complex* cropped_row(Extent strip, int row) {
    return &cropped_[static_cast<std::size_t>(strip.first) * (grid_ + margin) +
                     static_cast<std::size_t>(row) * strip_columns];
  }

  void transform_view(const Batch& batch, std::size_t view, Fft<float>& transform) {
    const auto values = transform.values();
    const float* real = &batch.sinograms[view * side_];
    const float* imaginary = real + (batch.count - 1) * spokes_.size() * side_;
    for (int i = 0; i < side_; ++i) values[i] = {real[i], imaginary[i]};
    std::ranges::fill(values.subspan(side_), Complex());
    transform.forward();
    const auto weight = static_cast<float>(geometry_.weights[view]);
    const std::size_t half = length_ / 2;
    multiply_spectra(weight, values.last(half), &response_[half], &spectra_[view * length_]);
    multiply_spectra(weight, values.first(half), response_.data(), &spectra_[view * length_ + half]);
  }

  void transform_band(Extent rows, Bench& bench) {
    std::ranges::fill(bench.band, Complex());
    const Spokes spokes{spokes_, to_fixed(grid_ / 2.0 + 0.5 / phases), length_ / 2 - 1};
    spread_spokes(spokes, weights_, rows, bench.band.data(), pitch_);
    const auto values = bench.row.values();
    for (int row = rows.first; row < rows.end(); ++row) {
      Complex* cells = &bench.band[(row - rows.first + margin) * pitch_];
      for (int cell = 0; cell < margin; ++cell) cells[cell] += cells[grid_ + cell];
      std::rotate_copy(cells, cells + grid_ / 2 + 1, cells + grid_, values.begin());
      bench.row.backward();
      for (const Extent strip : strips_) {
        Complex* kept = cropped_row(strip, row);
        for (int i = 0; i < strip.count; ++i) kept[i] = values[place_of_pixel(strip.first + i)];
      }
    }
  }

  // Eight rows at a time, which fill a cache line of each column.
  void load_strip(Extent strip, std::span<Complex> columns) {
    constexpr int rows_at_a_time = 8;
    for (int row = 0; row < margin; ++row) {
      for (int i = 0; i < strip.count; ++i) cropped_row(strip, row)[i] += cropped_row(strip, grid_ + row)[i];
    }
    for (int first = 0; first < grid_; first += rows_at_a_time) {
      const Complex* rows = cropped_row(strip, first);
      for (int i = 0; i < strip_columns; ++i) {
        Complex* column = &columns[static_cast<std::size_t>(i) * grid_];
        for (int row = 0; row < rows_at_a_time; ++row)
          column[place_of_cell(first + row)] = rows[row * strip_columns + i];
      }
    }
  }

  void store_strip(Extent strip, std::span<const Complex> columns, const Batch& batch) const {
    const std::size_t side = side_;
    for (int row = 0; row < side_; ++row) {
      float* real = &batch.slices[row * side + strip.first];
      float* imaginary = real + (batch.count - 1) * side * side;
      const Complex* values = &columns[place_of_pixel(row)];
      for (std::ptrdiff_t i = 0; i < strip.count; ++i) {
        const Complex value = values[i * grid_] * (gains_[row] * gains_[strip.first + i]);
        imaginary[i] = value.imag();
        real[i] = value.real();
      }
    }
  }

  GriddingWeights weights_{};
  Geometry geometry_;
  int threads_;
  int side_;
  int length_;  // Of a view's transform.
  int grid_;    // Cell c has the frequency c - 1 - grid_ / 2, and `margin` more cells wrap around.
  std::size_t pitch_;
  std::vector<Complex> response_;
  std::vector<float> gains_;  // Undo the spreading, for each row or column.
  std::vector<Extent> strips_;
  std::vector<Complex> spectra_;  // [view][length_], from the lowest frequency.
  std::vector<Complex> cropped_;  // [strip][row of the grid][strip_columns]
  std::vector<Spoke> spokes_;
  std::vector<Bench> benches_;
};

}  // namespace

std::unique_ptr<Stages> make_fourier_stages(const Geometry& geometry, int threads) {
  return std::make_unique<FourierStages>(geometry, threads);
}

}  // namespace traygrid::fbp
