// A patch of crystals is dead if it has no events, where those around it have so many that chance is ruled
// out. But a small source also leaves healthy crystals at the scanner's ends silent, if the lines from them
// through it meet no other crystal.
#include <fmt/core.h>

#include "kernels/apps/pet/scan/crystal_tree.hpp"
#include "kernels/apps/pet/survey/survey.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t adjacent_crystals = 9;  // With the one in the middle.
constexpr double most_seed_crystals = 32;
constexpr double false_alarms = 1e-4;  // In a scan.
constexpr double weak_share_of_mean = 0.5;
constexpr std::size_t probed_crystals = 24;
constexpr std::size_t lines_to_find_source = 1 << 14;

using Crystals = std::vector<std::uint32_t>;

Vector direction_of(const Line& line) { return 1 / length(line.to - line.from) * (line.to - line.from); }

// The place that is nearest to the lines, by least squares, and one on either side of it along z that is
// still well within the source.
std::array<Vector, 3> places_in_source(Events events, const Study& study) {
  std::vector<Line> lines;
  for (std::size_t i = 0; i < events.size(); i += 1 + events.size() / lines_to_find_source) {
    const Line line = line_of(study, events[i].pair);
    if (!events[i].is_delayed && line.from != line.to) lines.push_back(line);
  }
  std::array<Vector, 3> matrix{
      {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  // A slight pull to the origin keeps it regular.
  Vector pull{};
  for (const Line& line : lines) {
    const Vector along = direction_of(line);
    for (int axis = 0; axis < 3; ++axis) {
      matrix[axis] = matrix[axis] - along[axis] * along;
      matrix[axis][axis] += 1;
    }
    pull = pull + line.from - dot(line.from, along) * along;
  }
  const auto& [x, y, z] = matrix;
  const Vector middle = 1 / dot(x, cross(y, z)) *
                        Vector{dot(pull, cross(y, z)), dot(pull, cross(z, x)), dot(pull, cross(x, y))};
  std::vector<float> misses{0};
  for (const Line& line : lines) misses.push_back(length(cross(middle - line.from, direction_of(line))));
  const Vector step{0, 0, median(std::move(misses)) / 2};
  return {middle, middle - step, middle + step};
}

class DeadCrystalSearch {
 public:
  DeadCrystalSearch(Events events, const Study& study)
      : events_(events),
        study_(study),
        tree_(study.crystals),
        source_(places_in_source(events, study)),
        last_ring_(std::ranges::max(study.crystals, {}, &Crystal::ring).ring),
        hits_(study.crystals.size()),
        least_missing_(std::log(static_cast<double>(hits_.size()) / false_alarms)),
        is_silent_(hits_.size()) {
    for (const Crystal& crystal : study.crystals)
      least_singles_ += weak_share_of_mean * crystal.singles / static_cast<double>(hits_.size());
    for (const SampledEvent& event : events) {
      for (const std::uint32_t crystal : event.pair) ++hits_[crystal];
    }
  }

  Crystals find() {
    mark_silent();
    Crystals dead;
    std::vector<bool> is_taken(hits_.size());
    for (std::uint32_t first = 0; first < hits_.size(); ++first) {
      if (!is_silent_[first] || is_taken[first]) continue;
      Crystals patch{first};
      Crystals border;
      is_taken[first] = true;
      for (std::size_t i = 0; i < patch.size(); ++i) {
        for (const auto& [crystal, distance_mm] : around(patch[i], adjacent_crystals)) {
          if (!is_taken[crystal]) (is_silent_[crystal] ? patch : border).push_back(crystal);
          if (is_silent_[crystal]) is_taken[crystal] = true;
        }
      }
      if (is_dead(patch, border)) dead.insert(dead.end(), patch.begin(), patch.end());
    }
    return dead;
  }

 private:
  std::vector<CrystalTree::Neighbour> around(std::uint32_t crystal, std::size_t count) const {
    return tree_.nearest(study_.crystals[crystal].position, count,
                         [&](std::uint32_t other) { return tells(other); });
  }

  // The silence of a crystal that the table of efficiencies calls dead or weak is no news.
  bool tells(std::uint32_t crystal) const { return study_.crystals[crystal].singles >= least_singles_; }

  // Where events are scarce, only crystals that are silent together with enough neighbours tell anything.
  void mark_silent() {
    const double mean_hits = 2.0 * static_cast<double>(events_.size()) / static_cast<double>(hits_.size());
    const double seed_size = std::ceil(least_missing_ / mean_hits);
    if (seed_size > most_seed_crystals) return;
    for (std::uint32_t crystal = 0; crystal < hits_.size(); ++crystal) {
      if (hits_[crystal] > 0 || !tells(crystal)) continue;
      const auto seed = around(crystal, static_cast<std::size_t>(seed_size));
      if (std::ranges::any_of(seed, [&](const auto& other) { return hits_[other.crystal] > 0; })) continue;
      for (const auto& other : seed) is_silent_[other.crystal] = true;
    }
  }

  bool is_dead(const Crystals& patch, const Crystals& border) const {
    if (border.empty()) return false;
    double rate = 0;
    for (const std::uint32_t crystal : border) rate += hits_[crystal] / static_cast<double>(border.size());
    // The border of a patch that chance has made consists of the crystals that had the luck.
    const double doubt = rate < least_missing_ ? 1.5 : 1;
    if (rate * static_cast<double>(patch.size()) < doubt * least_missing_) return false;

    const auto is_at_an_end = [&](std::uint32_t crystal) {
      return study_.crystals[crystal].ring == 0 || study_.crystals[crystal].ring == last_ring_;
    };
    if (std::ranges::none_of(patch, is_at_an_end)) return true;
    int votes = 0;
    for (std::size_t i = 0; i < patch.size(); i += 1 + patch.size() / probed_crystals) {
      const auto sees = [&](const Vector& place) { return has_partner(study_.crystals[patch[i]], place); };
      votes += std::ranges::any_of(source_, sees) ? 1 : -1;
    }
    return votes > 0;
  }

  bool has_partner(const Crystal& crystal, const Vector& through) const {
    const Vector along = direction_of({crystal.position, through});
    return std::ranges::any_of(study_.crystals, [&](const Crystal& other) {
      const Vector step = other.position - through;
      const Vector miss = cross(step, along);
      return dot(step, along) > 0 && dot(miss, miss) < length(other.face) / 2 &&
             study_.setup.pairing.allows(crystal, other);
    });
  }

  Events events_;
  const Study& study_;
  CrystalTree tree_;
  std::array<Vector, 3> source_;
  int last_ring_;
  std::vector<double> hits_;
  double least_missing_;  // Fewer events may be missing by chance.
  std::vector<bool> is_silent_;
  double least_singles_ = 0;
};

}  // namespace

void find_dead_crystals(Events events, Study& study) {
  const Crystals dead = DeadCrystalSearch(events, study).find();
  if (dead.empty()) return;
  for (const std::uint32_t crystal : dead) study.crystals[crystal].efficiency = 0;
  study.figures["dead_crystals"] += static_cast<double>(dead.size());
  study.warnings.push_back(
      fmt::format("the sensitivity leaves out {} of the {} crystals, which have no events although those "
                  "around them have "
                  "many; --reporting all turns this off",
                  dead.size(), study.crystals.size()));
}

}  // namespace traygrid::pet
