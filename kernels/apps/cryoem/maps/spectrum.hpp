// Spectra in the host's memory, for filtering and comparing maps and images shell by shell.
#pragma once

#include <complex>
#include <functional>

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/apps/cryoem/maps/rounded.hpp"
#include "kernels/apps/cryoem/shots.hpp"

namespace traygrid::cryoem {

// Without padding, and without the corners beyond the Nyquist frequency.
class Spectrum {
 public:
  // With a `radius`, it has only the frequencies below that.
  static Spectrum of_map(Engine& engine, std::span<const float> map, int box, int radius = largest_box);
  static Spectrum of_images(Engine& engine, const Array& pixels, int count, int box);

  // These are a map's frequencies within the lattice's reach, one after another.
  Spectrum(const Rounded& values, const Lattice& lattice);
  Rounded rounded(int radius = largest_box) const;

  int box() const { return lattice_.box; }
  bool is_solid() const { return lattice_.solid; }
  std::vector<float> pixels(Engine& device) const;

  // These three are for a map. In a box of another `size`, as wide in Å, it keeps the frequencies that fit.
  Spectrum in_box(int size) const;
  std::complex<float> at(int x, int y, int z) const;
  void for_each_frequency(const std::function<void(int x, int y, int z, std::complex<float>& value)>& visit);

  // Shells run from 0 to box / 2.
  Spectrum filtered(const Shells& gains) &&;
  void add(const Spectrum& other, const Shells& own_gain, const Shells& other_gain);

  // The mean of Re(conj(this) other) in each shell.
  std::vector<double> cross_power(const Spectrum& other) const;

  // For each shell of two maps, the sum of Re(conj(this) other) over the root of the sum of its squares.
  // Independent points would make that a standard normal number.
  Shells agreement(const Spectrum& other) const;

 private:
  explicit Spectrum(const Lattice& lattice);
  Spectrum(Engine& engine, const Array& pixels, int count, const Lattice& lattice);

  // These call visit(index, shell, x). A layer is a plane of a map, or an image.
  void for_each_point_of(int layer, const auto& visit, int radius = largest_box) const;
  void for_each_point(const auto& visit, int radius = largest_box) const;
  void for_each_point_in_parallel(const auto& visit) const;
  int layers() const { return lattice_.solid ? lattice_.rows() : count_; }
  int threads() const;

  Lattice lattice_;
  int count_;
  int threads_ = 1;  // The engine that made it has so many.
  std::vector<std::complex<float>> values_;
};

// The Fourier shell correlation. It is 0 in a shell where either has no power.
Shells shell_correlation(const Spectrum& one, const Spectrum& other);

inline constexpr float fsc_threshold = 0.143;

// Says where the correlation first falls below that, between two shells.
double resolved_radius(const Shells& fsc);

// It falls to 1 / e at the shell `width`.
Shells gaussian_pass(int box, double width);

// Passes the shells up to `radius`, and fades over two more.
Shells low_pass(int box, double radius);

}  // namespace traygrid::cryoem
