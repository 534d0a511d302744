// Times of flight in another unit, or with the other sign, would give an image all the same.
#include "kernels/apps/pet/survey/survey.hpp"

namespace traygrid::pet {
namespace {

// Seen along z, the middles of the lines lie half way from the axis to the source on average, and the times
// lead the other half. With the wrong sign they lead back. A source around the axis cannot tell.
bool times_lead_away(Events events, const Study& study) {
  constexpr double least_standard_errors = 5;
  const auto count = static_cast<double>(events.size());
  std::array<double, 2> middle{};
  for (const SampledEvent& event : events) {
    const auto [from, to] = line_of(study, event.pair);
    for (int axis = 0; axis < 2; ++axis) middle[axis] += (from[axis] + to[axis]) / 2 / count;
  }
  double sum = 0;
  double squares = 0;
  for (const SampledEvent& event : events) {
    const auto [from, to] = line_of(study, event.pair);
    if (event.is_delayed || from == to) continue;
    const Vector step = study.setup.flight.mm_per_ps * event.flight_ps / length(to - from) * (to - from);
    const double onward = step[0] * middle[0] + step[1] * middle[1];
    sum += onward;
    squares += onward * onward;
  }
  const double half_way = count * (middle[0] * middle[0] + middle[1] * middle[1]);
  return sum < -std::max(half_way / 2, least_standard_errors * std::sqrt(squares));
}

}  // namespace

void survey_flights(Events events, const Params& params, Study& study) {
  constexpr std::size_t least_events = 100;
  constexpr double least_share_of_sigma = 0.7;
  constexpr std::ptrdiff_t events_for_each_stray = 10'000;
  Flight& flight = study.setup.flight;
  std::vector<float> sizes_ps;
  double squares = 0;
  for (const SampledEvent& event : events) {
    if (!event.is_delayed) squares += std::pow(sizes_ps.emplace_back(std::abs(event.flight_ps)), 2);
  }
  if (sizes_ps.empty()) return;

  const double spread_ps = fwhm_in_sigmas * std::sqrt(squares / static_cast<double>(sizes_ps.size()));
  if (sizes_ps.size() >= least_events &&
      spread_ps < least_share_of_sigma * *find_param<double>(params, "tof")) {
    throw bad_option(
        "tof", fmt::format("is wider than all the times of flight in {}, whose FWHM is {:.3g}: both must "
                           "be in picoseconds",
                           events_name(params), spread_ps));
  }
  // Randoms fill the window to its edges.
  const auto edge = sizes_ps.end() - 1 - std::ssize(sizes_ps) / events_for_each_stray;
  std::ranges::nth_element(sizes_ps, edge);
  flight.window_mm = 2 * *edge * Flight::half_light_mm_per_ps;
  study.figures["tof_window_ps"] = 2 * *edge;

  if (is_automatic(params, "tof-sign") && times_lead_away(events, study)) {
    study.warnings.push_back(
        fmt::format("the times of flight in {} lead away from the source, so they were read as t1 - t2; "
                    "--tof-sign t2-t1 turns this off",
                    events_name(params)));
  } else if (text_param(params, "tof-sign") != "t1-t2") {
    return;
  }
  flight.mm_per_ps = -flight.mm_per_ps;
}

}  // namespace traygrid::pet
