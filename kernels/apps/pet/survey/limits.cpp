// Scanners pair crystals only up to some difference of their rings, and only if their line passes near enough
// to the axis. Such a limit cuts the events off where the source would have given many more.
#include <fmt/core.h>

#include "kernels/apps/pet/survey/survey.hpp"

namespace traygrid::pet {
namespace {

constexpr int least_missing_events = 30;

// About how many events the next `width` ring differences would have. Those of the last `width` tell, as far
// as the scanner is long enough for their lines to lean further.
int events_beyond(Events events, const Study& study, int largest, int width) {
  const int last_ring = std::ranges::max(study.crystals, {}, &Crystal::ring).ring;
  int with_room_below = 0;
  int with_room_above = 0;
  for (const SampledEvent& event : events) {
    const auto [low, high] =
        std::minmax(study.crystals[event.pair[0]].ring, study.crystals[event.pair[1]].ring);
    if (high - low <= largest - width) continue;
    with_room_below += low >= width ? 1 : 0;
    with_room_above += high <= last_ring - width ? 1 : 0;
  }
  return std::min(with_room_below, with_room_above);
}

}  // namespace

void find_ring_limit(Events events, Study& study) {
  int largest = 0;
  float longest_mm = 0;
  for (const SampledEvent& event : events) {
    const Crystal& one = study.crystals[event.pair[0]];
    const Crystal& other = study.crystals[event.pair[1]];
    largest = std::max(largest, std::abs(one.ring - other.ring));
    longest_mm = std::max(longest_mm, std::abs(one.position[2] - other.position[2]));
  }
  for (int width = 1; width <= 1 + largest / 4; width *= 2) {
    if (events_beyond(events, study, largest, width) < least_missing_events) continue;
    study.setup.pairing.most_rings = largest;
    study.setup.pairing.most_axial_mm = longest_mm + map_slack_mm;
    study.figures["max_ring_difference"] = largest;
    study.warnings.push_back(
        fmt::format("the events join only rings that are up to {} apart ({:.4g} mm), so the sensitivity "
                    "leaves out the other "
                    "pairs of crystals; --reporting all turns this off",
                    largest, longest_mm));
    return;
  }
}

// Where the limit is one of blocks, the rings of a block all reach the same last ring. No ring is taken to
// reach less far than one below it, as it may seem to at the edge of a source.
void find_block_limit(Events events, Study& study) {
  constexpr int least_last_events = 16;
  struct Reach {
    int ring = 0;
    int events = 0;
  };
  std::map<int, Reach> reaches;  // By the lower ring.
  for (const SampledEvent& event : events) {
    const auto [low, high] =
        std::minmax(study.crystals[event.pair[0]].ring, study.crystals[event.pair[1]].ring);
    Reach& reach = reaches[low];
    if (high > reach.ring) reach = {high, 0};
    reach.events += high == reach.ring ? 1 : 0;
  }
  int last_ring = 0;
  for (const Crystal& crystal : study.crystals)
    last_ring = std::max(last_ring, crystal.is_dead() ? 0 : crystal.ring);
  std::map<int, int> limits;
  int farthest = 0;
  for (const auto& [ring, reach] : reaches) {
    const bool falls_short = reach.ring < std::min(last_ring, ring + study.setup.pairing.most_rings);
    if (falls_short && reach.ring >= farthest && reach.events >= least_last_events) limits[ring] = reach.ring;
    farthest = std::max(farthest, reach.ring);
  }
  // In blocks, neighbouring rings share their limit. A lone one is more likely a matter of chance.
  if (std::ranges::adjacent_find(limits, {}, [](const auto& limit) { return limit.second; }) == limits.end())
    return;
  for (Crystal& crystal : study.crystals) {
    if (const auto limit = limits.find(crystal.ring); limit != limits.end())
      crystal.last_partner_ring = limit->second;
  }
  study.warnings.push_back(
      fmt::format("the events of {} rings stop short of the largest ring difference, as where whole blocks "
                  "are paired, so the "
                  "sensitivity leaves out the pairs beyond; --reporting all turns this off",
                  limits.size()));
}

// The edge of a source differs from the limit in that its events fade out towards it, or reach it on one side
// only, or stay near the axis.
void find_radius_limit(Events events, Study& study) {
  constexpr int sectors = 8;
  constexpr double least_rim_events = 100;
  constexpr double least_rim_rate = 0.7;  // Of that just inside the rim.
  constexpr float least_share_of_bore = 0.4F;

  const float pitch_mm = study.setup.pitch_mm;
  const auto radius_of = [&](Pair pair) { return distance_from_axis(line_of(study, pair)); };
  float largest_mm = 0;
  for (const SampledEvent& event : events) largest_mm = std::max(largest_mm, radius_of(event.pair));
  float bore_mm = farthest_mm;
  for (const Crystal& crystal : study.crystals)
    bore_mm = std::min(bore_mm, std::hypot(crystal.position[0], crystal.position[1]));
  if (largest_mm < least_share_of_bore * bore_mm || largest_mm > bore_mm - pitch_mm) return;

  struct Counts {
    double rim = 0;
    double inside = 0;
    std::array<double, sectors> rim_by_sector{};
  };
  const auto count = [&](Counts& counts, Pair pair) {
    const float inward_mm = largest_mm - radius_of(pair);
    if (inward_mm < -map_slack_mm || inward_mm > 2 * pitch_mm) return;
    ++(inward_mm < pitch_mm / 2 ? counts.rim : counts.inside);
    const Line line = line_of(study, pair);
    if (inward_mm < pitch_mm / 2) ++counts.rim_by_sector[sector_of(line.from + line.to, sectors)];
  };
  Counts seen;
  for (const SampledEvent& event : events) count(seen, event.pair);
  if (seen.rim < least_rim_events || std::ranges::min(seen.rim_by_sector) == 0) return;
  Counts possible;
  for (const Pair pair : ReportingPairs(study).pairs) count(possible, pair);
  if (seen.rim * possible.inside < least_rim_rate * seen.inside * possible.rim) return;

  study.setup.pairing.most_radius_mm = largest_mm + map_slack_mm;
  study.figures["max_radius_mm"] = largest_mm;
  study.warnings.push_back(
      fmt::format("the events stop short at lines that pass {:.4g} mm from the axis, so the sensitivity "
                  "leaves out the pairs "
                  "of crystals beyond; --reporting all turns this off",
                  largest_mm));
}

}  // namespace traygrid::pet
