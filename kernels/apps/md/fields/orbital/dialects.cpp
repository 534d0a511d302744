#include "kernels/apps/md/fields/orbital/dialects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace traygrid::md::fields {
namespace {

constexpr std::size_t tried_of_wanted = 4;
constexpr std::size_t tried_of_all = 8;
constexpr double rounding = 1e-5;             // Misfits that differ by less are alike.
constexpr double tolerance = 2e-3;            // For a norm, in a file of four decimals.
constexpr double most_rounding_error = 0.02;  // Of a norm, where diffuse functions magnify the rounding.
constexpr double most_counted_error = 0.1;

using Primitives = Dialect::Primitives;
using Cartesians = Dialect::Cartesians;

// Each is tried as it stands, and then with its contractions normalised. Of two that fit alike, the first
// counts.
constexpr std::array<Dialect, 6> known_dialects{{
    {},
    {"ORCA", Primitives::orca, Cartesians::normalized},
    {"Psi4 before 1.0", Primitives::bare, Cartesians::axial},
    {"Psi4 up to 1.3.2", Primitives::normalized, Cartesians::axial},
    {"Turbomole", Primitives::normalized, Cartesians::turbomole},
    {"CFOUR", Primitives::normalized, Cartesians::mixed},
}};

struct Trial {
  // The mean error of a norm, in which one spoilt orbital does not drown the others.
  double misfit() const {
    double sum = 0;
    for (const double norm : norms) sum += std::fmin(std::abs(norm - 1), most_counted_error);
    return sum / static_cast<double>(norms.size());
  }

  Dialect dialect;
  std::vector<double> norms;
};

std::vector<int> choose_sample(std::span<const int> wanted, std::size_t orbitals) {
  std::vector<int> sample;
  sample.reserve(tried_of_wanted + tried_of_all);
  for (std::size_t i = 0; i < tried_of_wanted; ++i)
    sample.push_back(wanted[i * (wanted.size() - 1) / (tried_of_wanted - 1)]);
  for (std::size_t i = 0; i < tried_of_all; ++i)
    sample.push_back(static_cast<int>(i * (orbitals - 1) / (tried_of_all - 1)));
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  return sample;
}

std::vector<Trial> run_trials(const Molden& file, const Basis& basis, std::span<const int> sample,
                              const std::vector<Dialect>& dialects) {
  std::vector<Weights> weights;
  for (const Dialect& dialect : dialects) {
    for (const int orbital : sample) weights.push_back(basis.weights(file.orbitals[orbital], dialect));
  }
  const std::vector<double> norms = basis.norms(weights);
  std::vector<Trial> trials;
  for (auto first = norms.begin(); first != norms.end(); first += std::ssize(sample))
    trials.push_back({dialects[trials.size()], {first, first + std::ssize(sample)}});
  return trials;
}

Trial best_trial(const Molden& file, const Basis& basis, std::span<const int> sample) {
  Trial standard = run_trials(file, basis, sample, {Dialect{}}).front();
  if (standard.misfit() <= rounding) return standard;
  std::vector<Dialect> dialects;
  for (const bool normalizes : {false, true}) {
    for (const Dialect& dialect : known_dialects)
      dialects.emplace_back(dialect).normalizes_contractions = normalizes;
  }
  const std::vector<Trial> trials = run_trials(file, basis, sample, dialects);
  const double least = std::ranges::min(trials, {}, &Trial::misfit).misfit();
  // In a faulty file, some dialect will fit a little better by chance.
  const Trial& as_molden_reads_it = trials[known_dialects.size()];
  if (least > std::max(tolerance, as_molden_reads_it.misfit() / 2)) return as_molden_reads_it;
  return *std::ranges::find_if(trials,
                               [&](const Trial& trial) { return trial.misfit() <= least + rounding; });
}

}  // namespace

Reading detect_dialect(const Molden& file, const Basis& basis, std::span<const int> wanted, bool as_written) {
  const std::vector<int> sample = choose_sample(wanted, file.orbitals.size());
  const Trial trial =
      as_written ? run_trials(file, basis, sample, {Dialect{}}).front() : best_trial(file, basis, sample);
  const auto worst =
      std::ranges::max_element(trial.norms, {}, [](double norm) { return std::abs(norm - 1); });
  Reading reading{trial.dialect, std::abs(*worst - 1)};
  if (!(reading.norm_error <= tolerance)) {
    for (std::size_t i = 0; i < sample.size(); ++i)
      reading.is_wrong |=
          std::ranges::count(wanted, sample[i]) > 0 && !(std::abs(trial.norms[i] - 1) <= most_rounding_error);
    reading.warning = fmt::format(
        "the result may be wrong: orbital {} of {} has the norm {:.4g}, not 1, and no known program's "
        "normalisation "
        "mends that; check that the file is whole and its unit of length right, or export it again",
        sample[worst - trial.norms.begin()] + 1, file.name, *worst);
  } else if (!trial.dialect.writer.empty()) {
    reading.warning = fmt::format(
        "{} is normalised in the manner of {}; that was corrected, and its orbitals now have the norm 1",
        file.name, trial.dialect.writer);
  }
  return reading;
}

}  // namespace traygrid::md::fields
