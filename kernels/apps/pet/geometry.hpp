// Places in the scanner, in millimetres.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

namespace traygrid::pet {

inline constexpr double fwhm_in_sigmas = 2.354820045;  // Of a Gaussian.

using Vector = std::array<float, 3>;

inline Vector operator+(const Vector& a, const Vector& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Vector operator-(const Vector& a, const Vector& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vector operator*(float factor, const Vector& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}
inline float dot(const Vector& a, const Vector& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline float length(const Vector& a) { return std::sqrt(dot(a, a)); }

inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

// Between the two places where a decay's photons were seen.
struct Line {
  Vector from;
  Vector to;
};

// Seen along z.
inline float distance_from_axis(const Line& line) {
  const auto& [from, to] = line;
  const Vector path{to[0] - from[0], to[1] - from[1], 0};
  return path == Vector{} ? std::hypot(from[0], from[1]) : std::abs(cross(from, path)[2]) / length(path);
}

struct Box {
  Vector low;
  Vector high;
};

// The voxels of an image, centred on the scanner's origin.
struct Grid {
  std::array<int, 3> size{};
  Vector voxel_mm{};

  std::size_t voxels() const { return static_cast<std::size_t>(size[0]) * size[1] * size[2]; }
  float centre_mm(int axis, int index) const {
    return voxel_mm[axis] * static_cast<float>(2 * index + 1 - size[axis]) / 2;
  }
};

using Image = std::vector<float>;  // [z][y][x]

}  // namespace traygrid::pet
