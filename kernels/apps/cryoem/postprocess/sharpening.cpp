#include "kernels/apps/cryoem/postprocess/sharpening.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/apps/cryoem/postprocess/local_resolution.hpp"
#include "kernels/apps/cryoem/postprocess/mask.hpp"
#include "kernels/apps/cryoem/simulate/phantom.hpp"
#include "kernels/apps/cryoem/workshop.hpp"

namespace traygrid::cryoem {
namespace {

constexpr float randomised_below =
    0.8F;                       // Phases are randomised from where the unmasked FSC falls below this.
constexpr int edge_shells = 2;  // The mask smears that edge over so many.
constexpr double wilson_angstroms = 10;  // Beyond this, a protein's own spectrum is about flat.
constexpr int least_fitted_shells = 3;
constexpr int least_radius = 4;
constexpr double least_deviations = 6;

Spectrum within(Engine& engine, Map map, const Map& mask, int box) {
  std::ranges::transform(map, mask, map.begin(), std::multiplies());
  return Spectrum::of_map(engine, map, box);
}

Spectrum randomised(Spectrum half, int first_shell, Dice dice) {
  half.for_each_frequency([&](int x, int y, int z, std::complex<float>& value) {
    if (shell_of(x * x + y * y + z * z) >= first_shell)
      value *= std::polar(1.0F, static_cast<float>(dice.between(0, 2 * std::numbers::pi)));
  });
  return half;
}

// What the mask alone gives the shells from `first_shell` on.
Shells randomised_fsc(Engine& engine, const std::array<Spectrum, 2>& whole, const Map& mask,
                      int first_shell) {
  const auto scrambled = [&](int half) {
    return within(engine, randomised(whole.at(half), first_shell, Dice(1, half)).pixels(engine), mask,
                  whole[0].box());
  };
  return shell_correlation(scrambled(0), scrambled(1));
}

// The halves within a mask.
struct Masked {
  // It gives `found` its other curves and its resolution.
  Masked(Engine& engine, const std::array<Map, 2>& maps, const std::array<Spectrum, 2>& whole,
         const Map& mask, Findings& found)
      : halves{within(engine, maps[0], mask, whole[0].box()), within(engine, maps[1], mask, whole[0].box())},
        by_chance(found.unmasked.size()) {
    const Shells& unmasked = found.unmasked;
    const auto is_faint = [](float value) { return value < randomised_below; };
    const auto first_random =
        static_cast<int>(std::find_if(unmasked.begin() + 2, unmasked.end(), is_faint) - unmasked.begin());
    found.fsc = found.masked = shell_correlation(halves[0], halves[1]);
    found.randomised = randomised_fsc(engine, whole, mask, first_random);
    for (int shell = first_random + edge_shells; shell < std::ssize(unmasked); ++shell) {
      const float chance = by_chance[shell] = std::min(found.randomised[shell], 0.99F);
      found.fsc[shell] = (found.masked[shell] - chance) / (1 - chance);
    }
    found.radius = static_cast<float>(resolved_radius(found.fsc));
  }

  std::array<Spectrum, 2> halves;
  Shells by_chance;  // What was taken off each shell.
};

// Whether the mask would give this resolution even if the last shells before it were noise.
bool rests_on_mask(Engine& engine, const std::array<Spectrum, 2>& whole, const Map& mask, double radius) {
  constexpr int shells = 5;
  const auto last = static_cast<int>(radius);
  if (last < least_radius + shells) return false;
  const Shells chance = randomised_fsc(engine, whole, mask, last - shells);
  return chance[last] + chance[last - 1] > 2 * fsc_threshold;
}

// No mask has a say in this.
bool is_more_than_noise(const std::array<Spectrum, 2>& halves, const Shells& fsc) {
  const Shells agreement = halves[0].agreement(halves[1]);
  double sum = 0;
  for (int shell = 2; shell <= resolved_radius(fsc); ++shell) {
    sum += agreement[shell];
    if (shell >= least_radius && sum > least_deviations * std::sqrt(shell - 1)) return true;
  }
  return false;
}

// They are 0 from where the FSC first reaches 0.
Shells weights_of(const Shells& fsc) {
  Shells weights(fsc.size(), 0);
  weights[0] = 1;
  for (std::size_t shell = 1; shell < fsc.size() && fsc[shell] > 0; ++shell)
    weights[shell] = std::sqrt(2 * fsc[shell] / (1 + fsc[shell]));
  return weights;
}

// The mean of each shell of the halves' sum. The last shell has its points beyond the Nyquist frequency too.
std::vector<double> mean_amplitudes(const std::array<Spectrum, 2>& halves) {
  const int reach = halves[0].box() / 2;
  std::vector<double> sums(reach + 1);
  std::vector<double> counts(sums.size());
  for (int z = 1 - reach; z <= reach; ++z) {
    for (int y = 1 - reach; y <= reach; ++y) {
      for (int x = 0, shell = 0; (shell = shell_of(x * x + y * y + z * z)) <= reach; ++x) {
        sums[shell] += std::abs(halves[0].at(x, y, z) + halves[1].at(x, y, z));
        counts[shell] += 1;
      }
    }
  }
  std::ranges::transform(sums, counts, sums.begin(), std::divides());
  return sums;
}

// The weighted amplitudes fall as exp(B / 4 d²), at the resolution d. As in RELION, all that have a weight
// count.
double fit_b_factor(const std::vector<double>& amplitudes, const Shells& weights, double radius,
                    const Box& box) {
  const auto first = static_cast<int>(std::ceil(box.angstroms() / wilson_angstroms));
  const auto last = static_cast<int>(std::ranges::find(weights, 0.0F) - weights.begin()) - 1;
  if (static_cast<int>(radius) - first + 1 < least_fitted_shells) return 0;
  const auto squared = [&](int shell) { return std::pow(shell / box.angstroms(), 2); };
  double mean = 0;
  for (int shell = first; shell <= last; ++shell) mean += squared(shell) / (last - first + 1);
  double product = 0;
  double spread = 0;
  for (int shell = first; shell <= last; ++shell) {
    product += (squared(shell) - mean) * std::log(amplitudes[shell] * weights[shell]);
    spread += std::pow(squared(shell) - mean, 2);
  }
  return std::min(4 * product / spread, 0.0);
}

}  // namespace

bool Findings::agree(const Findings& one, const Findings& other) {
  constexpr float tolerance = 0.02F;
  return std::ranges::equal(one.fsc, other.fsc,
                            [](float ours, float theirs) { return std::abs(ours - theirs) < tolerance; });
}

Sharpen::Result Sharpen::compute(tg::Pack& pack) const {
  Engine& engine = Workshop::of(pack, box).engine();
  const std::array maps{pack.load(halves[0]), pack.load(halves[1])};
  const std::array whole{Spectrum::of_map(engine, maps[0], box.size),
                         Spectrum::of_map(engine, maps[1], box.size)};
  Result result{{.unmasked = shell_correlation(whole[0], whole[1])}};
  Findings& found = result.findings;
  if (!is_more_than_noise(whole, found.unmasked)) return result;
  const Shells each(box.nyquist() + 1, 0.5F);
  Spectrum mean = whole[0];
  mean.add(whole[1], each, each);
  result.mask = mask ? pack.load(mask) : mask_of(engine, mean, found.unmasked, box);

  std::optional<Masked> masked(std::in_place, engine, maps, whole, result.mask, found);
  if (mask && !pack.option<bool>("no-mask-check") &&
      rests_on_mask(engine, whole, result.mask, found.radius)) {
    result.mask = softened(engine, result.mask, box);
    masked.emplace(engine, maps, whole, result.mask, found);
    found.has_softened_mask = true;
  }

  const Shells weights = weights_of(found.fsc);
  const auto b_factor = find_param<double>(pack.params(), "bfactor");
  found.b_factor =
      static_cast<float>(b_factor.value_or(fit_b_factor(mean_amplitudes(whole), weights, found.radius, box)));
  Shells gains = low_pass(box.size, found.radius - 1);
  for (int shell = 0; shell <= box.nyquist() && gains[shell] > 0; ++shell)
    gains[shell] *= weights[shell] *
                    static_cast<float>(std::exp(-found.b_factor / 4 * std::pow(shell / box.angstroms(), 2)));
  result.sharpened = std::move(mean).filtered(gains).pixels(engine);
  result.local_resolution = local_resolution(engine, whole, found.radius, box);
  found.directional_angstroms =
      directional_resolution(masked->halves[0], masked->halves[1], masked->by_chance, box);
  return result;
}

}  // namespace traygrid::cryoem
