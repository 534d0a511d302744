// Any orbital is a weighted sum of the same monomials u^a v^b w^c exp(-u² - v² - w²), with
// (u, v, w) = √exponent (point - center). How a file's numbers give the weights depends on who wrote it.
#pragma once

#include "kernels/apps/md/fields/field.hpp"
#include "kernels/apps/md/fields/orbital/molden.hpp"

namespace traygrid::md::fields {

struct Dialect {
  // What a contraction coefficient multiplies.
  enum class Primitives {
    normalized,
    bare,  // x^l exp(-exponent r²), or the solid harmonic of the same norm.
    orca,  // The bare one, times a constant for each l. Pure functions with |m| of 3 or 4 have the other
           // sign.
  };
  // The norm of the Cartesian function x^a y^b z^c, with A = (2a-1)!! (2b-1)!! (2c-1)!! and L = (2l-1)!!.
  enum class Cartesians {
    normalized,
    axial,      // A / L, so that x^l is normalised.
    mixed,      // A, so that xy and xyz are.
    turbomole,  // L
  };

  std::string_view writer;  // Empty for the standard.
  Primitives primitives = Primitives::normalized;
  Cartesians cartesians = Cartesians::normalized;
  bool normalizes_contractions = false;  // Whether the reader is expected to.
};

inline Vector to_angstroms(const Vector& bohrs) {
  return {bohrs[0] * bohr, bohrs[1] * bohr, bohrs[2] * bohr};
}

// One for each monomial of a basis.
using Weights = std::vector<double>;

class Basis {
 public:
  // The file must outlive it.
  explicit Basis(const Molden& file);

  Weights weights(const Orbital& orbital, const Dialect& dialect) const;
  // The integral of each one's square.
  std::vector<double> norms(std::span<const Weights> orbitals) const;
  // With lengths in Å, and values in atomic units.
  std::vector<Term> terms(const Weights& weights) const;

  // The monomials of one degree and exponent, on one center. Contractions that share these share the site.
  struct Site {
    Vector center{};
    double exponent = 0;
    int degree = 0;
    std::size_t first = 0;  // Its first monomial, among the weights.
  };

 private:
  const Molden& file_;
  std::vector<Site> sites_;
  std::vector<std::size_t> first_monomials_;  // For each primitive of each shell.
  std::size_t monomials_ = 0;
};

}  // namespace traygrid::md::fields
