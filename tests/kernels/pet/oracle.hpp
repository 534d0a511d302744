// PET in plain double precision, and a scanner that records decays by following their photons.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "kernels/apps/pet/engine/ray.hpp"

namespace traygrid::pet::oracle {

using Values = std::vector<double>;
using Point = std::array<double, 3>;

// Joseph's method: in each plane across its main axis, a line weighs the voxels with a hat function.
// With `peaks`, each line also weighs them with its Gaussian.
Values project(const Grid& grid, std::span<const Line> lines, const Values& image,
               std::span<const Peak> peaks = {});
Values back_project(const Grid& grid, std::span<const Line> lines, const Values& weights,
                    std::span<const Peak> peaks = {});
Values blur(const Grid& grid, const Values& image, double fwhm_mm);

struct Model {
  Grid grid;
  double fwhm_mm = 0;
  Values sensitivity;

  // From ones wherever the sensitivity is positive.
  Values osem(const std::vector<std::vector<Line>>& subsets, int iterations) const;
  double log_likelihood(std::span<const Line> lines, const Values& image) const;
};

double inner_product(const Values& one, const Values& other);
double relative_error(const Values& found, const Values& expected);

inline Values widened(const Image& image) { return {image.begin(), image.end()}; }

// Rings around z, centred on the origin. Crystals are numbered around a ring, and then ring by ring.
struct Cylinder {
  int rings = 12;
  int detectors = 48;
  double radius_mm = 30;
  double ring_mm = 4;

  using Pair = std::array<std::uint32_t, 2>;
  struct Ball {
    Vector centre{};
    double radius_mm = 0;
  };

  struct Hit {
    std::uint32_t crystal = 0;
    double flight_mm = 0;
  };

  Vector position(std::uint32_t crystal) const;
  // Nothing if the photon leaves by an open end. `way` has the length 1.
  std::optional<Hit> hit(const Point& from, const Point& way) const;
  // The coincidences from `decays` that are spread evenly through the ball.
  std::vector<Pair> record(Ball ball, int decays, unsigned seed = 1) const;
  std::vector<Line> lines(std::span<const Pair> pairs) const;

  std::string map() const;
  std::string safir(std::span<const Pair> pairs) const;
  std::string look_up_table() const;
  // With so many floats after the crystals.
  static std::string lm_dat(std::span<const Pair> pairs, int floats = 0, bool has_depths = false);
};

}  // namespace traygrid::pet::oracle
