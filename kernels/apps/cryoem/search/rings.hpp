// The grid of a Matcher, and the tables that follow from it alone. Ring r, from 0, has the radius r + 1.
#pragma once

#include <utility>

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/apps/cryoem/shots.hpp"
#include "kernels/devices/fft.hpp"

namespace traygrid::cryoem {

inline constexpr int ring_classes = 4;  // Even and odd harmonics, of cosines and of sines.

struct SearchGrid {
  int angles = 0;  // A multiple of 4.
  int rings = 0;   // As many as those angles resolve.
  double shift_step = 1;
  int shift_steps = 0;  // To either side.

  static SearchGrid of(int box, double angle_step_degrees, double max_shift_pixels);

  int quarter() const { return angles / ring_classes; }
  int side() const { return 2 * shift_steps + 1; }
  int shifts() const { return side() * side(); }
  // What a Matcher keeps.
  std::size_t reference_bytes(std::size_t references) const;
};

inline std::int64_t round_up(std::int64_t value, int multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Images are sampled, and correlations found, at j + 1/2 steps. References are sampled at whole steps, so
// that each angle found lays samples exactly on samples.
double ring_angle(const SearchGrid& grid, int j);
std::pair<double, double> shift_at(const SearchGrid& grid, int shift);

// In the layouts that Engine::fold_rings takes.
Points image_ring_points(const SearchGrid& grid);
std::vector<float> shift_phases(const SearchGrid& grid, const Points& points, int box);

// [ring][angle], for half a circle.
Points reference_ring_points(const SearchGrid& grid);

// A ring counts by its length. The outer ones fade, since they change most between two poses of the grid.
Shells ring_weights(const SearchGrid& grid, const Shells& weights);

// [plain, transposed][class][j][harmonic / 2], with rows of `basis_width`.
std::vector<float> class_bases(const SearchGrid& grid);
int basis_width(const SearchGrid& grid);

// The Fourier series of the real plus the imaginary part of a reference's ring.
class RingSeries {
 public:
  explicit RingSeries(int angles) : fft_(angles) {}

  // Takes the complex samples of half a circle, and returns their power.
  float fit(const float* samples);
  float cosine(int harmonic) { return (harmonic == 0 ? 1.0F : 2.0F) * fft_.values()[harmonic].real(); }
  float sine(int harmonic) { return -2 * fft_.values()[harmonic].imag(); }

 private:
  Fft<float> fft_;
};

}  // namespace traygrid::cryoem
