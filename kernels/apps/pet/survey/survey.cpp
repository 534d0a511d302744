#include "kernels/apps/pet/survey/survey.hpp"

#include <numbers>

#include "kernels/apps/pet/pair_sample.hpp"
#include "kernels/apps/pet/scan/crystal_tree.hpp"

namespace traygrid::pet {
namespace {

constexpr std::uint64_t least_records = 1 << 21;
constexpr std::uint64_t most_records = 1 << 23;
constexpr std::uint64_t records_for_each_crystal = 32;
constexpr std::uint64_t least_pairs = 1 << 19;

// The sample is drawn from the whole file, which may be sorted.
Subset sample_of(const Study& study) {
  const std::uint64_t wanted =
      std::clamp(records_for_each_crystal * study.crystals.size(), least_records, most_records);
  return {0, static_cast<int>((study.setup.events.records + wanted - 1) / wanted)};
}

std::vector<SampledEvent> read_sample(const EventFile& file, const EventLayout& layout, Subset sample) {
  std::optional<CrystalTree> tree;
  if (layout.format == EventLayout::Format::text) tree.emplace(file.crystals);
  std::vector<SampledEvent> events;
  read_events(file, layout, {0, layout.records}, sample, [&](const Event& event) {
    events.push_back({tree ? tree->nearest(event.line) : event.crystals, event.is_delayed, event.flight_ps});
  });
  return events;
}

}  // namespace

void survey_scan(const Params& params, const Files& inputs, Study& study) {
  const Subset sample = sample_of(study);
  std::vector<SampledEvent> events =
      read_sample({inputs, events_name(params), study.crystals}, study.setup.events, sample);
  if (!is_set(params, "no-match-check")) {
    if (const auto name = find_param<std::string>(params, "efficiencies"))
      compare_efficiencies(events, *name, study);
    if (const auto name = find_param<std::string>(params, "attenuation"))
      compare_attenuation(events, *name, study);
  }
  if (study.setup.flight.is_used()) survey_flights(events, params, study);
  std::erase_if(events, [&](const SampledEvent& event) {
    return !study.setup.pairing.allows(study.crystals[event.pair[0]], study.crystals[event.pair[1]]);
  });
  if (events.empty()) return;

  if (is_automatic(params, "reporting") && checks_ends(params)) {
    if (study.setup.pairing == Pairing{}) find_ring_limit(events, study);
    find_dead_crystals(events, study);
    if (study.setup.pairing.most_rings < Pairing{}.most_rings) find_block_limit(events, study);
    find_radius_limit(events, study);
  }
  if (is_automatic(params, "randoms")) estimate_randoms(events, sample.count, study);
  if (is_automatic(params, "margin")) add_margin(events, study);
}

ReportingPairs::ReportingPairs(const Study& study) {
  const auto sample = PairSample::of_size(study.crystals.size(), least_pairs);
  stride = static_cast<double>(sample.stride);
  for (std::uint64_t i = 0; i < sample.size(); ++i) {
    const auto pair = sample.at(i);
    if (pair && study.setup.pairing.allows(study.crystals[(*pair)[0]], study.crystals[(*pair)[1]]))
      pairs.push_back(*pair);
  }
}

int sector_of(const Vector& place, int sectors) {
  const double turns = 0.5 + std::atan2(place[1], place[0]) / (2 * std::numbers::pi);
  return std::clamp(static_cast<int>(turns * sectors), 0, sectors - 1);
}

}  // namespace traygrid::pet
