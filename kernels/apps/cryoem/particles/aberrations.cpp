#include "kernels/apps/cryoem/particles/aberrations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "common/base/text.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t most_aberrations = 100'000;
constexpr double most_distortion = 0.2;

constexpr int term(int n, int m) { return (n * (n + 2) + m) / 2; }

bool is_in_ctf(int n, int m) { return n == 0 || n == 2 || (n == 4 && m == 0); }

double factorial(int n) { return std::tgamma(n + 1); }

void add_zernike(int n, int m, double weight, Aberrations& aberrations) {
  const int above = (n + std::abs(m)) / 2;
  const int below = (n - std::abs(m)) / 2;
  for (int k = 0; k <= below; ++k) {
    aberrations.terms.at(term(n - 2 * k, m)) += (k % 2 == 0 ? weight : -weight) * factorial(n - k) /
                                                (factorial(k) * factorial(above - k) * factorial(below - k));
  }
}

}  // namespace

void Aberrations::add_to(Ctf& ctf, double box_angstroms) const {
  const double step = 1 / (box_angstroms * box_angstroms);
  const std::array even{(terms[term(2, 0)] + terms[term(2, 2)]) * step, 2 * terms[term(2, -2)] * step,
                        (terms[term(2, 0)] - terms[term(2, 2)]) * step, terms[term(4, 0)] * step * step,
                        terms[term(0, 0)]};
  for (std::size_t i = 0; i < even.size(); ++i) ctf.terms[i] -= static_cast<float>(even[i]);
}

// ρⁿ exp(i m φ) is (x + i y) to the power of m, times ρ² for each two orders beyond m.
Aberrations::Phases Aberrations::phases_at(double x, double y) const {
  std::array<double, 2> sums{};
  std::complex<double> power = 1;
  for (int m = 0; m <= highest_order; ++m, power *= std::complex(x, y)) {
    std::complex<double> value = power;
    for (int n = m; n <= highest_order; n += 2, value *= x * x + y * y) {
      if (!is_in_ctf(n, m))
        sums[n % 2] += terms[term(n, m)] * value.real() + terms[term(n, -m)] * value.imag();
    }
  }
  return {static_cast<float>(sums[1]), static_cast<float>(sums[0])};
}

AberrationReader::AberrationReader(const ParticleTable& table) : table_(table) {
  present_ = {odd_, even_, tilt_x_, tilt_y_, matrix_[0], matrix_[1], matrix_[2], matrix_[3]};
  std::erase_if(present_, [](const Field& field) { return !field; });
}

int AberrationReader::read_row(const Microscopy& microscopy, std::vector<Aberrations>& all) {
  if (present_.empty()) return -1;
  std::string key = fmt::format("{} {}", microscopy.kilovolts, microscopy.spherical_aberration_mm);
  for (const Field& field : present_) key.append(" ").append(table_.text(field));
  const auto [place, is_new] = places_.try_emplace(std::move(key), -1);
  if (!is_new) return place->second;
  if (places_.size() > most_aberrations)
    throw table_.error(fmt::format("the rows have more than {} beam tilts: group them", most_aberrations));
  if (const Aberrations aberrations = parse_row(microscopy); aberrations != Aberrations()) {
    place->second = static_cast<int>(all.size());
    all.push_back(aberrations);
  }
  return place->second;
}

// A beam that is tilted by t adds the phase -2π Cs λ² |k|² (k · t).
Aberrations AberrationReader::parse_row(const Microscopy& microscopy) const {
  constexpr double angstroms_per_mm_and_mrad = 1e4;
  Aberrations aberrations;
  add_polynomials(even_, 0, aberrations);
  add_polynomials(odd_, 1, aberrations);
  const double coma = -2 * std::numbers::pi * microscopy.spherical_aberration_mm * angstroms_per_mm_and_mrad *
                      std::pow(microscopy.wavelength_angstroms(), 2);
  aberrations.terms[term(3, 1)] += coma * table_.number_or(tilt_x_, 0);
  aberrations.terms[term(3, -1)] += coma * table_.number_or(tilt_y_, 0);
  for (std::size_t i = 0; i < matrix_.size(); ++i) {
    const double usual = aberrations.magnification[i];
    aberrations.magnification[i] = table_.number_or(matrix_[i], usual);
    if (std::abs(aberrations.magnification[i] - usual) > most_distortion)
      throw table_.error(matrix_[i], fmt::format("but must be near {}", usual));
  }
  return aberrations;
}

// A list such as [0.4,0.3,34.3] has Zernike's polynomials of every second order n, with m from -n to n.
void AberrationReader::add_polynomials(const Field& field, int lowest_order, Aberrations& aberrations) const {
  if (!field) return;
  std::string_view list = table_.text(field);
  if (!list.starts_with('[') || !list.ends_with(']'))
    throw table_.error(field, "but must be a list in brackets");
  list = list.substr(1, list.size() - 2);
  for (int n = lowest_order, m = -n; !list.empty(); m += 2) {
    if (m > n) m = -(n += 2);
    const std::size_t comma = std::min(list.find(','), list.size());
    const std::optional<double> weight = star_number(trim(list.substr(0, comma)));
    if (!weight || !std::isfinite(*weight) || n > Aberrations::highest_order) {
      throw table_.error(field,
                         fmt::format("but must be numbers for Zernike's polynomials up to the order {}",
                                     Aberrations::highest_order));
    }
    add_zernike(n, m, *weight, aberrations);
    list.remove_prefix(std::min(comma + 1, list.size()));
  }
}

}  // namespace traygrid::cryoem
