// Pair counts and fluctuations in plain double precision, by other methods than the apps use.
#pragma once

#include <cmath>
#include <utility>

#include "tests/kernels/md/samples.hpp"

namespace traygrid::md::oracle {

using Matrix = std::array<Vector, 3>;

inline Vector plus(const Vector& base, double factor, const Vector& step) {
  return {base[0] + factor * step[0], base[1] + factor * step[1], base[2] + factor * step[2]};
}

inline Vector times(const Matrix& matrix, const Vector& vector) {
  return {dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)};
}

// To the nearest of the images within `reach` cells.
inline std::vector<double> distances(const Positions& positions, const Cell& cell, std::span<const int> first,
                                     std::span<const int> second, int reach) {
  std::vector<Vector> shifts{{0, 0, 0}};
  for (const Vector& edge : cell.edges) {
    for (const Vector& shift : std::exchange(shifts, {})) {
      for (int count = -reach; count <= reach; ++count) shifts.push_back(plus(shift, count, edge));
    }
  }
  const Matrix reciprocal = cell.reciprocal();
  std::vector<double> found;
  for (const int one : first) {
    for (const int other : second) {
      Vector apart = plus(to_vector(positions[one]), -1, to_vector(positions[other]));
      for (int axis = 0; axis < 3; ++axis)
        apart = plus(apart, -std::round(dot(reciprocal[axis], apart)), cell.edges[axis]);
      double least = INFINITY;
      for (const Vector& shift : shifts)
        least = std::min(least, dot(plus(apart, 1, shift), plus(apart, 1, shift)));
      found.push_back(std::sqrt(least));
    }
  }
  return found;
}

inline std::vector<Vector> centred(const Positions& positions, std::span<const double> weights) {
  Vector sum{};
  double total = 0;
  for (std::size_t atom = 0; atom < positions.size(); ++atom) {
    sum = plus(sum, weights[atom], to_vector(positions[atom]));
    total += weights[atom];
  }
  std::vector<Vector> moved(positions.size());
  std::ranges::transform(positions, moved.begin(),
                         [&](const Position& p) { return plus(to_vector(p), -1 / total, sum); });
  return moved;
}

inline double radius_of_gyration(const Positions& positions, std::span<const double> masses) {
  const std::vector<Vector> moved = centred(positions, masses);
  double squares = 0;
  double total = 0;
  for (std::size_t atom = 0; atom < moved.size(); ++atom) {
    squares += masses[atom] * dot(moved[atom], moved[atom]);
    total += masses[atom];
  }
  return std::sqrt(squares / total);
}

// The orthogonal factor of Σ q pᵀ, by Newton's iteration: the mean of a matrix and its inverse transpose.
inline Matrix best_rotation(const std::vector<Vector>& frame, const std::vector<Vector>& reference) {
  Matrix matrix{};
  for (std::size_t atom = 0; atom < frame.size(); ++atom) {
    for (int row = 0; row < 3; ++row) matrix[row] = plus(matrix[row], reference[atom][row], frame[atom]);
  }
  for (int step = 0; step < 60; ++step) {
    const Matrix inverse = Cell{matrix}.reciprocal();
    for (int row = 0; row < 3; ++row) matrix[row] = plus({}, 0.5, plus(matrix[row], 1, inverse[row]));
  }
  return matrix;
}

inline std::vector<double> rmsf(const std::vector<Positions>& frames) {
  const std::vector<double> equal(frames[0].size(), 1);
  const std::vector<Vector> reference = centred(frames[0], equal);
  const double share = 1 / static_cast<double>(frames.size());
  std::vector<Vector> means(reference.size());
  std::vector<double> result(reference.size());
  for (const Positions& positions : frames) {
    const std::vector<Vector> frame = centred(positions, equal);
    const Matrix rotation = best_rotation(frame, reference);
    for (std::size_t atom = 0; atom < frame.size(); ++atom) {
      means[atom] = plus(means[atom], share, times(rotation, frame[atom]));
      result[atom] += share * dot(frame[atom], frame[atom]);
    }
  }
  for (std::size_t atom = 0; atom < result.size(); ++atom)
    result[atom] = std::sqrt(result[atom] - dot(means[atom], means[atom]));
  return result;
}

}  // namespace traygrid::md::oracle
