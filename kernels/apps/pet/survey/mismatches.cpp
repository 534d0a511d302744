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
    const double mean = (one.efficiency + other.efficiency) / 2;
    const double gain =
        hits[i - 1] * std::log(one.efficiency / mean) + hits[i] * std::log(other.efficiency / mean);
    sum += gain;
    squares += gain * gain;
  }
  return squares > 0 ? sum / std::sqrt(squares) : 0;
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
    study.warnings.push_back(fmt::format(
        "the crystals' counts of events contradict {}: check that it is this scanner's, in the order of the "
        "crystal map, and holds efficiencies rather than their reciprocals",
        name));
  }
}

void compare_attenuation(Events events, const std::string& name, Study& study) {
  constexpr std::size_t enough_events = 1 << 13;
  constexpr double passing_in_air = 0.995;
  constexpr double most_share_in_air = 0.4;
  double trues = 0;
  double in_air = 0;
  for (std::size_t i = 0; i < events.size(); i += 1 + events.size() / enough_events) {
    const double count = events[i].is_delayed ? -1 : 1;
    trues += count;
    if (transmission(study.setup.attenuation, study.attenuation, line_of(study, events[i].pair)) >
        passing_in_air)
      in_air += count;
  }
  if (trues <= 0 || in_air <= most_share_in_air * trues) return;
  study.warnings.push_back(fmt::format(
      "{:.0f} % of the events' lines meet no matter in {}: check that its affine gives the millimetres of "
      "the crystal map, as that of image.nii does",
      100 * std::min(in_air / trues, 1.0), name));
}

}  // namespace traygrid::pet
