#include <cmath>
#include <numbers>

#include "kernels/apps/md/fields/orbital/basis.hpp"
#include "kernels/apps/md/fields/orbital/monomials.hpp"

namespace traygrid::md::fields {
namespace {

// The integrals of the products of two sites' monomials, by the recurrence of Obara and Saika.
class Overlaps {
 public:
  static double decay(const Basis::Site& one, const Basis::Site& other) {
    const Vector gap{one.center[0] - other.center[0], one.center[1] - other.center[1],
                     one.center[2] - other.center[2]};
    return one.exponent * other.exponent / (one.exponent + other.exponent) * dot(gap, gap);
  }

  Overlaps(const Basis::Site& one, const Basis::Site& other) {
    const double sum = one.exponent + other.exponent;
    factor_ = std::exp(-decay(one, other)) *
              std::sqrt(std::pow(std::numbers::pi / sum, 3) * std::pow(one.exponent, one.degree) *
                        std::pow(other.exponent, other.degree));
    for (int axis = 0; axis < 3; ++axis) {
      const double gap = (other.center[axis] - one.center[axis]) / sum;
      Table& table = tables_[axis];
      const auto at = [&](int i, int j) { return i < 0 || j < 0 ? 0 : table[i][j]; };
      table[0][0] = 1;
      for (int i = 0; i <= one.degree; ++i) {
        if (i > 0) table[i][0] = other.exponent * gap * at(i - 1, 0) + (i - 1) * at(i - 2, 0) / (2 * sum);
        for (int j = 1; j <= other.degree; ++j)
          table[i][j] = -one.exponent * gap * at(i, j - 1) +
                        (i * at(i - 1, j - 1) + (j - 1) * at(i, j - 2)) / (2 * sum);
      }
    }
  }

  double of(const Powers& one, const Powers& other) const {
    return factor_ * tables_[0][one[0]][other[0]] * tables_[1][one[1]][other[1]] *
           tables_[2][one[2]][other[2]];
  }

 private:
  using Table = std::array<std::array<double, highest_degree + 1>, highest_degree + 1>;

  double factor_;
  std::array<Table, 3> tables_;
};

// `weights` are [monomial][orbital].
void add_products(const Basis::Site& one, const Basis::Site& other, const double* weights,
                  std::span<double> norms) {
  const Overlaps overlaps(one, other);
  const double times = &one == &other ? 1 : 2;
  for (int i = 0; i < monomials_of(one.degree); ++i) {
    for (int j = 0; j < monomials_of(other.degree); ++j) {
      const double overlap = times * overlaps.of(all_powers[one.degree][i], all_powers[other.degree][j]);
      const double* left = weights + (one.first + i) * norms.size();
      const double* right = weights + (other.first + j) * norms.size();
#pragma omp simd
      for (std::size_t k = 0; k < norms.size(); ++k) norms[k] += overlap * left[k] * right[k];
    }
  }
}

}  // namespace

std::vector<double> Basis::norms(std::span<const Weights> orbitals) const {
  constexpr double most_decay = 30;
  std::vector<double> interleaved(monomials_ * orbitals.size());
  for (std::size_t i = 0; i < interleaved.size(); ++i)
    interleaved[i] = orbitals[i % orbitals.size()][i / orbitals.size()];
  std::vector<double> norms(orbitals.size());
  for (auto one = sites_.begin(); one != sites_.end(); ++one) {
    for (auto other = one; other != sites_.end(); ++other) {
      if (Overlaps::decay(*one, *other) < most_decay) add_products(*one, *other, interleaved.data(), norms);
    }
  }
  return norms;
}

}  // namespace traygrid::md::fields
