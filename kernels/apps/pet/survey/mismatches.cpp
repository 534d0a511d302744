// A table of efficiencies or an attenuation map can be well formed, and yet not be this scan's.
#include <fmt/core.h>

#include "kernels/apps/pet/survey/survey.hpp"

namespace traygrid::pet {
namespace {

// Two neighbouring crystals should share their events as the table says. This gives by how many standard
// errors it predicts that better than even shares do.
double merit_of_table(std::span<const double> hits, const Study& study) {
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 1; i < hits.size(); i += 2) {
    const Crystal& one = study.crystals[i - 1];
    const Crystal& other = study.crystals[i];
    if (one.is_dead() || other.is_dead() || length(one.position - other.position) > 2 * study.setup.pitch_mm)
      continue;
    const double ratio = one.efficiency / other.efficiency;
    const double gain = hits[i - 1] * std::log(2 * ratio / (ratio + 1)) + hits[i] * std::log(2 / (ratio + 1));
    sum += gain;
    squares += gain * gain;
  }
  return squares > 0 ? sum / std::sqrt(squares) : 0;
}

// One way in which a map's axes may have been mixed up.
struct AxisMixUp {
  Vector of(const Vector& place) const {
    Vector moved{};
    for (int axis = 0; axis < 3; ++axis) moved[axis] = (is_mirrored(axis) ? -1.0F : 1.0F) * place[axes[axis]];
    return moved;
  }

  std::string text() const {
    const auto name = [&](int axis) {
      return fmt::format("{}{}", is_mirrored(axis) ? "-" : "", "xyz"[axes[axis]]);
    };
    return fmt::format("{}, {}, {}", name(0), name(1), name(2));
  }

  bool is_mirrored(int axis) const { return (mirrors >> axis & 1) == 1; }

  std::array<int, 3> axes{0, 1, 2};
  int mirrors = 0;  // It has a bit for each axis.
};

// The first changes nothing, and those that keep the order of the axes come next.
std::vector<AxisMixUp> all_mix_ups() {
  std::vector<AxisMixUp> all;
  std::array axes{0, 1, 2};
  do {
    for (int mirrors = 0; mirrors < 8; ++mirrors) all.push_back({axes, mirrors});
  } while (std::ranges::next_permutation(axes).found);
  return all;
}

// Prompts less delayed events.
struct LinesInAir {
  double trues = 0;
  double always = 0;              // These meet no matter however the map is turned, as many randoms do.
  std::vector<double> by_mix_up;  // These are the others that meet none.
};

LinesInAir count_lines_in_air(Events events, const Study& study, std::span<const AxisMixUp> mix_ups) {
  constexpr std::size_t enough_events = 1 << 12;
  constexpr double passing_in_air = 0.995;
  LinesInAir counts{.by_mix_up = std::vector<double>(mix_ups.size())};
  std::vector<double> misses(mix_ups.size());
  for (std::size_t i = 0; i < events.size(); i += 1 + events.size() / enough_events) {
    const double count = events[i].is_delayed ? -1 : 1;
    const Line line = line_of(study, events[i].pair);
    std::ranges::transform(mix_ups, misses.begin(), [&](const AxisMixUp& mix_up) {
      const Line moved{mix_up.of(line.from), mix_up.of(line.to)};
      return transmission(study.setup.attenuation, study.attenuation, moved) > passing_in_air ? count : 0;
    });
    counts.trues += count;
    if (std::ranges::count(misses, 0.0) == 0) {
      counts.always += count;
    } else {
      std::ranges::transform(counts.by_mix_up, misses, counts.by_mix_up.begin(), std::plus());
    }
  }
  return counts;
}

}  // namespace

void compare_efficiencies(Events events, const std::string& name, Study& study) {
  constexpr double least_merit = -4;
  std::vector<double> hits(study.crystals.size());
  for (const SampledEvent& event : events) {
    for (const std::uint32_t crystal : event.pair) ++hits[crystal];
  }
  int alive = 0;
  for (std::size_t i = 0; i < hits.size(); ++i) alive += study.crystals[i].is_dead() && hits[i] > 0 ? 1 : 0;
  if (alive > 0) {
    study.warnings.push_back(fmt::format(
        "{} gives an efficiency of 0 to {} crystals that have events, which were left out", name, alive));
  }
  if (merit_of_table(hits, study) < least_merit) {
    throw bad_input(
        "the crystals' counts of events contradict {}: it must be this scanner's, in the order of the "
        "crystal "
        "map, and hold efficiencies rather than their reciprocals; if it does, give --no-match-check",
        name);
  }
}

void compare_attenuation(Events events, const std::string& name, const Study& study) {
  constexpr double most_share_in_air = 0.4;
  constexpr double least_gain = 0.04;
  constexpr double least_gained_events = 25;
  const std::vector<AxisMixUp> mix_ups = all_mix_ups();
  const auto [trues, always, by_mix_up] = count_lines_in_air(events, study, mix_ups);
  if (trues <= 0) return;
  const double given = by_mix_up.front();
  const double in_air = always + given;
  const auto best = std::ranges::min_element(by_mix_up);
  if (*best < given / 3 && given - *best > std::max(least_gain * trues, least_gained_events)) {
    throw bad_input(
        "{:.0f} % of the events' lines meet no matter in {}, and far fewer would if its x, y, z were the "
        "scanner's {}: "
        "correct its affine (ITK and DICOM count x and y the other way), or give --no-match-check if the "
        "activity does "
        "lie outside the matter",
        100 * std::min(in_air / trues, 1.0), name, mix_ups[best - by_mix_up.begin()].text());
  }
  // Where the records have rates of randoms, no delayed events cancel the randoms in air.
  if (in_air > (study.setup.events.has_randoms() ? 2 : 1) * most_share_in_air * trues) {
    throw bad_input(
        "{:.0f} % of the events' lines meet no matter in {}: its affine must give the size and place of its "
        "voxels in the millimetres of the crystal map; if it does, give --no-match-check",
        100 * std::min(in_air / trues, 1.0), name);
  }
}

}  // namespace traygrid::pet
