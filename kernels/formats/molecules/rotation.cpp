// Horn's method: the rotation's quaternion is the leading eigenvector of a symmetric 4 × 4 matrix.
#include "kernels/formats/molecules/rotation.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

namespace traygrid::md {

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
  Eigen::Matrix4d matrix{{xx - yy - zz, xy + yx, zx + xz, yz - zy},
                         {xy + yx, yy - xx - zz, yz + zy, zx - xz},
                         {zx + xz, yz + zy, zz - xx - yy, xy - yx},
                         {yz - zy, zx - xz, xy - yx, xx + yy + zz}};
  // Atoms on a line, or a lone one, fit many rotations equally well. This favours the least of them.
  matrix(3, 3) += 1e-10 * (matrix.norm() + 1);
  const Eigen::Quaterniond turn(Eigen::SelfAdjointEigenSolver<Eigen::Matrix4d>(matrix).eigenvectors().col(3));
  Rotation rotation{};
  Eigen::Map<Eigen::Matrix<float, 3, 3, Eigen::RowMajor>>(rotation.data()) =
      turn.toRotationMatrix().cast<float>();
  return rotation;
}

}  // namespace traygrid::md
