// Most pairs of crystals have no delayed event, so a smooth model is fitted to them all: a pair's randoms are
// the product of its crystals' rates of single photons, and of a factor for its line's distance from the
// axis. A crystal's rate is its efficiency, times a factor for its zone of the scanner. The fit scales each
// factor in turn until it explains its events.
#include "common/base/error.hpp"
#include "kernels/apps/pet/survey/survey.hpp"

namespace traygrid::pet {
namespace {

constexpr double negligible_share = 0.005;
constexpr int events_for_each_zone = 200;
constexpr int events_for_each_band = 100;
constexpr int most_zones_across = 16;
constexpr int fitting_steps = 12;

// The zones are equal sectors of equal stretches along z.
std::vector<int> zones_of(std::span<const Crystal> crystals, int across) {
  const Box box = box_around(crystals);
  const float zone_mm = (box.high[2] - box.low[2] + map_slack_mm) / static_cast<float>(across);
  std::vector<int> zones;
  for (const Crystal& crystal : crystals) {
    const int stretch = std::min(static_cast<int>((crystal.position[2] - box.low[2]) / zone_mm), across - 1);
    zones.push_back(stretch * across + sector_of(crystal.position, across));
  }
  return zones;
}

struct Term {
  std::array<int, 2> zones;
  int band;
  float weight;
};

struct Factors {
  std::vector<double> zones;
  std::array<double, Randoms::most_bands> bands{};

  // What the terms add up to in each zone and band, if each has the value that `model` gives it.
  static Factors sum(std::span<const Term> terms, const Factors& model) {
    Factors sums{std::vector<double>(model.zones.size())};
    for (const auto& [zones, band, weight] : terms) {
      const double value = weight * model.zones[zones[0]] * model.zones[zones[1]] * model.bands[band];
      sums.zones[zones[0]] += value;
      sums.zones[zones[1]] += value;
      sums.bands[band] += value;
    }
    return sums;
  }
};

Factors fit(std::span<const Term> delayed, std::span<const Term> pairs, int zones) {
  const auto ratio = [](double seen, double expected) { return expected > 0 ? seen / expected : 0; };
  Factors model{std::vector<double>(zones, 1)};
  model.bands.fill(1);
  const Factors seen = Factors::sum(delayed, model);
  for (int step = 0; step <= 2 * fitting_steps; ++step) {
    const Factors expected = Factors::sum(pairs, model);
    if (step % 2 == 0) {
      for (int i = 0; i < Randoms::most_bands; ++i) model.bands[i] *= ratio(seen.bands[i], expected.bands[i]);
    } else {
      for (int i = 0; i < zones; ++i) model.zones[i] *= std::sqrt(ratio(seen.zones[i], expected.zones[i]));
    }
  }
  return model;
}

void fit_delayed(std::span<const Pair> delayed, double scale, Study& study) {
  const auto count = static_cast<int>(delayed.size());
  const int across =
      std::clamp(static_cast<int>(std::sqrt(count / events_for_each_zone)), 1, most_zones_across);
  const std::vector<int> zones = zones_of(study.crystals, across);
  const ReportingPairs reporting(study);
  Randoms& randoms = study.setup.randoms;
  randoms.bands = std::clamp(count / events_for_each_band, 1, Randoms::most_bands);
  for (const Pair pair : reporting.pairs)
    randoms.reach_mm = std::max(randoms.reach_mm, distance_from_axis(line_of(study, pair)));

  // An event counts as one, and a pair as the product of its efficiencies.
  const auto terms_of = [&](std::span<const Pair> pairs, bool are_events) {
    std::vector<Term> terms;
    terms.reserve(pairs.size());
    for (const Pair pair : pairs) {
      terms.push_back({{zones[pair[0]], zones[pair[1]]},
                       randoms.band_of(line_of(study, pair)),
                       are_events ? 1 : study.crystals[pair[0]].singles * study.crystals[pair[1]].singles});
    }
    return terms;
  };
  const Factors model = fit(terms_of(delayed, true), terms_of(reporting.pairs, false), across * across);
  for (int band = 0; band < randoms.bands; ++band)
    randoms.by_band[band] = static_cast<float>(model.bands[band] * scale / reporting.stride);
  for (std::size_t i = 0; i < zones.size(); ++i)
    study.crystals[i].singles *= static_cast<float>(model.zones[zones[i]]);
}

}  // namespace

void estimate_randoms(Events events, double scale, Study& study) {
  const std::string_view rest = study.setup.attenuation.is_given()
                                    ? "scatter"
                                    : "scatter, nor for attenuation, which needs --attenuation";
  if (study.setup.events.has_randoms()) {
    study.warnings.push_back(
        fmt::format("the image is corrected for randoms by the events' own estimates, but not for {}; "
                    "--randoms none turns "
                    "this off",
                    rest));
    return;
  }
  std::vector<Pair> delayed;
  for (const SampledEvent& event : events) {
    if (event.is_delayed) delayed.push_back(event.pair);
  }
  const auto prompts = static_cast<double>(events.size() - delayed.size());
  if (prompts == 0) return;
  const double share = static_cast<double>(delayed.size()) / prompts;
  if (share < negligible_share) return;
  if (share >= 1) {
    throw bad_input(
        "the scan has no more prompt events than delayed ones, so nothing is left of it but randoms: check "
        "which "
        "are marked as delayed, or give --randoms none");
  }
  fit_delayed(delayed, scale, study);
  study.figures["randoms_share"] = share;
  study.warnings.push_back(
      fmt::format("by the delayed events, {:.1f} % of the prompts are random, and the image is corrected for "
                  "them, but not "
                  "for {}; --randoms none turns this off",
                  100 * share, rest));
}

}  // namespace traygrid::pet
