#include "kernels/apps/md/fields/orbital/basis.hpp"

#include <cmath>
#include <numbers>

#include "kernels/apps/md/fields/orbital/monomials.hpp"

namespace traygrid::md::fields {
namespace {

// The weights of one degree's monomials, by `index_of`.
using Polynomial = std::array<double, monomials_of(highest_degree)>;

constexpr std::array<double, highest_degree + 1> odd_factorials{1, 1, 3, 15, 105, 945};  // (2n-1)!!

double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
double binomial(int n, int k) { return factorial(n) / factorial(k) / factorial(n - k); }

// The real solid harmonic that has the norm of z^l: a cosine for m >= 0, and a sine for m < 0.
void add_harmonic(Polynomial& sum, int l, int m, double weight) {
  const int order = std::abs(m);
  weight *=
      std::sqrt((m == 0 ? 1 : 2) * factorial(l + order) * factorial(l - order)) / (1 << order) / factorial(l);
  for (int t = 0; 2 * t <= l - order; ++t) {
    const double radial = std::pow(-0.25, t) * binomial(l, t) * binomial(l - t, order + t);
    for (int u = 0; u <= t; ++u) {
      for (int v = m < 0 ? 1 : 0; v <= order; v += 2) {
        sum[index_of({2 * (t - u) + order - v, 2 * u + v, l - 2 * t - order})] +=
            weight * radial * binomial(t, u) * binomial(order, v) * (v / 2 % 2 == 0 ? 1 : -1);
      }
    }
  }
}

// Function `index` of a Cartesian shell, in Molden's order.
Powers cartesian_powers(int degree, int index) {
  constexpr std::array<std::string_view, 5> orders{
      "", "x y z", "xx yy zz xy xz yz", "xxx yyy zzz xyy xxy xxz xzz yzz yyz xyz",
      "xxxx yyyy zzzz xxxy xxxz yyyx yyyz zzzx zzzy xxyy xxzz yyzz xxyz yyxz zzxy"};
  Powers powers{};
  for (const char letter : orders[degree].substr(static_cast<std::size_t>(index) * (degree + 1), degree))
    ++powers[letter - 'x'];
  return powers;
}

// What multiplies the monomial, where x^l by itself counts as normalised.
double cartesian_factor(const Powers& powers, int degree, Dialect::Cartesians convention) {
  const double own = odd_factorials[powers[0]] * odd_factorials[powers[1]] * odd_factorials[powers[2]];
  const double axial = odd_factorials[degree];
  switch (convention) {
    case Dialect::Cartesians::normalized: return std::sqrt(axial / own);
    case Dialect::Cartesians::mixed: return std::sqrt(axial);
    case Dialect::Cartesians::turbomole: return axial / std::sqrt(own);
    default: return 1;
  }
}

// Pure functions come in the order m = 0, 1, -1, 2, -2, ...
Polynomial angular_part(const Shell& shell, std::span<const double> coefficients, const Dialect& dialect) {
  Polynomial sum{};
  for (int i = 0; i < shell.functions(); ++i) {
    if (shell.pure) {
      const int order = (i + 1) / 2;
      const bool flipped = dialect.primitives == Dialect::Primitives::orca && (order == 3 || order == 4);
      add_harmonic(sum, shell.degree, i % 2 == 1 ? order : -order,
                   flipped ? -coefficients[i] : coefficients[i]);
    } else {
      const Powers powers = cartesian_powers(shell.degree, i);
      sum[index_of(powers)] += coefficients[i] * cartesian_factor(powers, shell.degree, dialect.cartesians);
    }
  }
  return sum;
}

// Normalises u^l exp(-u² - v² - w²).
double normalizer(double exponent, int degree) {
  return std::pow(2 * exponent / std::numbers::pi, 0.75) * (1 << degree) / std::sqrt(odd_factorials[degree]);
}

// The weight of each primitive's monomial u^l.
std::vector<double> radial_part(const Shell& shell, const Dialect& dialect) {
  constexpr std::array<double, highest_degree + 1> orca_squares{1, 1, 3, 15, 35, 1};
  const int l = shell.degree;
  std::vector<double> weights;
  for (const auto [exponent, coefficient] : shell.primitives) {
    double factor = dialect.primitives == Dialect::Primitives::normalized ? normalizer(exponent, l)
                                                                          : std::pow(exponent, -l / 2.0);
    if (dialect.primitives == Dialect::Primitives::orca) factor /= std::sqrt(orca_squares[l]);
    weights.push_back(coefficient * factor);
  }
  if (!dialect.normalizes_contractions) return weights;
  double norm = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const double a = shell.primitives[i].exponent;
      const double b = shell.primitives[j].exponent;
      norm += weights[i] / normalizer(a, l) * weights[j] / normalizer(b, l) *
              std::pow(2 * std::sqrt(a * b) / (a + b), l + 1.5);
    }
  }
  for (double& weight : weights) weight = norm > 0 ? weight / std::sqrt(norm) : 0;
  return weights;
}

}  // namespace

Basis::Basis(const Molden& file) : file_(file) {
  std::map<std::tuple<int, int, double>, std::size_t> known;
  for (const Shell& shell : file.shells) {
    for (const Primitive& primitive : shell.primitives) {
      const auto [site, is_new] =
          known.try_emplace({shell.center, shell.degree, primitive.exponent}, monomials_);
      first_monomials_.push_back(site->second);
      if (!is_new) continue;
      sites_.push_back({file.centers[shell.center].position, primitive.exponent, shell.degree, monomials_});
      monomials_ += monomials_of(shell.degree);
    }
  }
}

Weights Basis::weights(const Orbital& orbital, const Dialect& dialect) const {
  std::vector<double> coefficients(file_.functions());
  for (const auto [function, value] : orbital.coefficients) coefficients[function] = value;
  Weights weights(monomials_);
  std::span<const double> rest = coefficients;
  auto first = first_monomials_.begin();
  for (const Shell& shell : file_.shells) {
    const Polynomial angular = angular_part(shell, rest, dialect);
    rest = rest.subspan(shell.functions());
    for (const double radial : radial_part(shell, dialect)) {
      for (int i = 0; i < monomials_of(shell.degree); ++i) weights[*first + i] += radial * angular[i];
      ++first;
    }
  }
  return weights;
}

std::vector<Term> Basis::terms(const Weights& weights) const {
  constexpr double least_weight = 1e-12;
  std::vector<Term> terms;
  for (const Site& site : sites_) {
    for (int i = 0; i < monomials_of(site.degree); ++i) {
      if (std::abs(weights[site.first + i]) < least_weight) continue;
      terms.push_back({.center = to_angstroms(site.center),
                       .weight = weights[site.first + i],
                       .width = static_cast<float>(bohr / std::sqrt(site.exponent)),
                       .powers = all_powers[site.degree][i]});
    }
  }
  return terms;
}

}  // namespace traygrid::md::fields
