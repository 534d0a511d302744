// Horn's method: the rotation's quaternion is the leading eigenvector of a symmetric 4 × 4 matrix. Jacobi's
// rotations find that even where atoms lie in a plane or on a line.
#include "kernels/md/system/rotation.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::md {
namespace {

using Quaternion = std::array<double, 4>;
using Matrix = std::array<Quaternion, 4>;

constexpr int most_sweeps = 20;
constexpr double negligible = 1e-14;

// Makes matrix[p][q] zero, and says whether it was not.
bool annul(Matrix& matrix, Matrix& eigenvectors, int p, int q) {
  if (std::abs(matrix[p][q]) <= negligible * (std::abs(matrix[p][p]) + std::abs(matrix[q][q]))) return false;
  const double cotangent = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);  // Of twice the angle.
  const double tangent =
      std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::sqrt(1 + cotangent * cotangent));
  const double cosine = 1 / std::sqrt(1 + tangent * tangent);
  const auto turn = [&](double& one, double& other) {
    const double turned = cosine * (one - tangent * other);
    other = cosine * (other + tangent * one);
    one = turned;
  };
  for (int k = 0; k < 4; ++k) turn(matrix[k][p], matrix[k][q]);
  for (int k = 0; k < 4; ++k) turn(matrix[p][k], matrix[q][k]);
  for (int k = 0; k < 4; ++k) turn(eigenvectors[p][k], eigenvectors[q][k]);
  matrix[p][q] = matrix[q][p] = 0;
  return true;
}

Quaternion leading_eigenvector(Matrix matrix) {
  Matrix eigenvectors{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  bool has_changed = true;
  for (int sweep = 0; sweep < most_sweeps && has_changed; ++sweep) {
    has_changed = false;
    for (int p = 0; p < 3; ++p) {
      for (int q = p + 1; q < 4; ++q) has_changed |= annul(matrix, eigenvectors, p, q);
    }
  }
  return eigenvectors[std::ranges::max({0, 1, 2, 3}, {}, [&](int i) { return matrix[i][i]; })];
}

}  // namespace

Vector centroid(std::span<const Position> positions, std::span<const int> selection) {
  Vector sum{};
  for (const int atom : selection) {
    for (int axis = 0; axis < 3; ++axis) sum[axis] += positions[atom][axis];
  }
  for (double& value : sum) value /= static_cast<double>(selection.size());
  return sum;
}

Rotation best_rotation(const std::array<double, 9>& covariance) {
  const auto [xx, xy, xz, yx, yy, yz, zx, zy, zz] = covariance;
  const auto [w, x, y, z] = leading_eigenvector({{{xx + yy + zz, yz - zy, zx - xz, xy - yx},
                                                  {yz - zy, xx - yy - zz, xy + yx, zx + xz},
                                                  {zx - xz, xy + yx, yy - xx - zz, yz + zy},
                                                  {xy - yx, zx + xz, yz + zy, zz - xx - yy}}});
  const std::array exact{1 - 2 * (y * y + z * z), 2 * (x * y - w * z),     2 * (x * z + w * y),
                         2 * (x * y + w * z),     1 - 2 * (x * x + z * z), 2 * (y * z - w * x),
                         2 * (x * z - w * y),     2 * (y * z + w * x),     1 - 2 * (x * x + y * y)};
  Rotation rotation{};
  std::ranges::transform(exact, rotation.begin(), [](double value) { return static_cast<float>(value); });
  return rotation;
}

}  // namespace traygrid::md
