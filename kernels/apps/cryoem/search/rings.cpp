#include "kernels/apps/cryoem/search/rings.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace traygrid::cryoem {

using std::numbers::pi;

namespace {

constexpr int angles_per_ring = 3;
constexpr int shifts_per_cycle = 3;  // Of the outermost ring.
constexpr int most_shift_steps = 20;

}  // namespace

SearchGrid SearchGrid::of(int box, double angle_step_degrees, double max_shift_pixels) {
  constexpr double rounding = 1e-9;
  const int angles = ring_classes * static_cast<int>(std::ceil(90 / angle_step_degrees - rounding));
  const int rings = std::min(box / 2 - 1, angles / angles_per_ring);
  const double coarsest = std::max(1.0, static_cast<double>(box) / (shifts_per_cycle * rings));
  const int steps =
      std::min(static_cast<int>(std::ceil(max_shift_pixels / coarsest - rounding)), most_shift_steps);
  return {angles, rings, steps > 0 ? max_shift_pixels / steps : 1, steps};
}

std::size_t SearchGrid::reference_bytes(std::size_t references) const {
  return references * 2 * angles * rings * sizeof(float);
}

double ring_angle(const SearchGrid& grid, int j) { return 2 * pi * (j + 0.5) / grid.angles; }

std::pair<double, double> shift_at(const SearchGrid& grid, int shift) {
  const int side = grid.side();
  const int row = shift / side;
  return {(shift % side - grid.shift_steps) * grid.shift_step, (row - grid.shift_steps) * grid.shift_step};
}

Points image_ring_points(const SearchGrid& grid) {
  Points points;
  for (int j = 0; j < grid.angles / 4; ++j) {
    for (int radius = 1; radius <= grid.rings; ++radius) {
      for (const double angle : {ring_angle(grid, j), -ring_angle(grid, j)})
        points.add(radius * std::cos(angle), radius * std::sin(angle), 1);
    }
  }
  points.pad();
  return points;
}

std::vector<float> shift_phases(const SearchGrid& grid, const Points& points, int box) {
  const std::size_t width = RingShape{.shifts = grid.shifts()}.padded_shifts();
  std::vector<float> phases(2 * width * points.count());
  for (std::size_t point = 0; point < points.x.size(); ++point) {
    for (int shift = 0; shift < grid.shifts(); ++shift) {
      const auto [x, y] = shift_at(grid, shift);
      const auto phase = static_cast<float>(2 * pi * (points.x[point] * x + points.y[point] * y) / box);
      phases[2 * point * width + shift] = std::cos(phase);
      phases[(2 * point + 1) * width + shift] = std::sin(phase);
    }
  }
  return phases;
}

Points reference_ring_points(const SearchGrid& grid) {
  Points points;
  for (int radius = 1; radius <= grid.rings; ++radius) {
    for (int j = 0; j < grid.angles / 2; ++j) {
      const double angle = 2 * pi * j / grid.angles;
      points.add(radius * std::cos(angle), radius * std::sin(angle), 1);
    }
  }
  points.pad();
  return points;
}

Shells ring_weights(const SearchGrid& grid, const Shells& weights) {
  const double fading_radius = grid.angles / 3.0;
  Shells faded;
  for (int radius = 1; radius <= grid.rings; ++radius)
    faded.push_back(
        static_cast<float>(weights[radius] * std::exp(-std::pow(radius / fading_radius, 2)) * radius));
  return faded;
}

int basis_width(const SearchGrid& grid) {
  return static_cast<int>(round_up(grid.quarter(), Multiplication::row_multiple));
}

std::vector<float> class_bases(const SearchGrid& grid) {
  const std::size_t quarter = grid.angles / 4;
  const std::size_t width = basis_width(grid);
  std::vector<float> bases(8 * quarter * width);
  for (std::size_t kind = 0; kind < 4; ++kind) {
    for (std::size_t j = 0; j < quarter; ++j) {
      for (std::size_t index = 0; index < quarter; ++index) {
        const std::size_t harmonic = 2 * index + kind / 2;
        const double phase = static_cast<double>(harmonic) * ring_angle(grid, static_cast<int>(j));
        bases[(kind * quarter + j) * width + index] = bases[((4 + kind) * quarter + index) * width + j] =
            static_cast<float>(kind % 2 == 0 ? std::cos(phase) : std::sin(phase));
      }
    }
  }
  return bases;
}

float RingSeries::fit(const float* samples) {
  const auto values = fft_.values();
  const std::size_t half = values.size() / 2;
  const auto count = static_cast<float>(values.size());
  float power = 0;
  for (std::size_t j = 0; j < half; ++j) {
    const float real = samples[2 * j];
    const float imaginary = samples[2 * j + 1];
    values[j] = (real + imaginary) / count;
    values[j + half] = (real - imaginary) / count;
    power += real * real + imaginary * imaginary;
  }
  fft_.forward();
  return power;
}

}  // namespace traygrid::cryoem
