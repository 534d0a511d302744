// All that a job's steps need to know beside the crystals, worked out once from its options and files.
#pragma once

#include <map>
#include <numbers>

#include "common/base/error.hpp"
#include "common/base/params.hpp"
#include "kernels/apps/pet/attenuation.hpp"
#include "kernels/apps/pet/scan/events.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::pet {

inline constexpr int longest_side = 1024;
inline constexpr std::size_t most_voxels = 1 << 26;
inline constexpr std::uint64_t least_subset_records = 100;

// Which pairs of crystals can report a coincidence.
struct Pairing {
  std::int32_t most_rings = most_crystals;
  float most_axial_mm = 2 * farthest_mm;
  float most_radius_mm = 2 * farthest_mm;  // Of their line, from the axis.

  bool allows(const Crystal& one, const Crystal& other) const {
    return std::abs(one.ring - other.ring) <= most_rings && one.ring <= other.last_partner_ring &&
           other.ring <= one.last_partner_ring &&
           std::abs(one.position[2] - other.position[2]) <= most_axial_mm && !one.is_dead() &&
           !other.is_dead() && distance_from_axis({one.position, other.position}) <= most_radius_mm;
  }
  bool operator==(const Pairing&) const = default;
};

// How many random coincidences a pair has in the whole scan. Lines are sorted into bands around the axis.
struct Randoms {
  static constexpr int most_bands = 32;

  int bands = 0;  // There are none unless the delayed events have been fitted.
  float reach_mm = map_slack_mm;
  std::array<float, most_bands> by_band{};

  int band_of(const Line& line) const {
    const float share = std::min(distance_from_axis(line) / reach_mm, 1.0F);
    return std::min(static_cast<int>(share * static_cast<float>(bands)), bands - 1);
  }
  double between(const Crystal& one, const Crystal& other) const {
    return by_band[band_of({one.position, other.position})] * one.singles * other.singles;
  }
};

// How an event's time of flight, t2 - t1, places it on its line.
struct Flight {
  static constexpr float half_light_mm_per_ps = 0.149896F;

  float sigma_mm = 0;                       // It is zero if times of flight are not used.
  float mm_per_ps = -half_light_mm_per_ps;  // From the line's middle towards its second end.
  float window_mm = 0;                      // Randoms seem to come from anywhere on so long a stretch.

  bool is_used() const { return sigma_mm > 0; }
  float sigmas_per_mm() const { return is_used() ? 1 / sigma_mm : 0; }
  // So many of a line's randoms lie under the Gaussian of one event, whose peak is 1.
  double randoms_share() const {
    return window_mm > 0 ? std::sqrt(2 * std::numbers::pi) * sigma_mm / window_mm : 1;
  }
};

// What is done to the finished image. Zero turns either off.
struct Display {
  float filter_mm = 0;  // The full width at half maximum.
  double half_life_s = 0;
};

struct Setup {
  Grid grid;  // With the margin.
  EventLayout events;
  int iterations = 1;
  int subsets = 1;
  int shards = 0;  // Zero leaves it to the plan.
  float pitch_mm = 0;
  float blur_mm = 0;              // The full width at half maximum.
  std::uint64_t pair_stride = 1;  // The sensitivity takes one of so many pairs of crystals.
  std::array<int, 3> margin{};  // So many voxels on each side are reconstructed, but left out of the results.
  Pairing pairing;
  Randoms randoms;
  AttenuationGrid attenuation;
  bool has_efficiencies = false;
  Flight flight;
  Display display;

  bool has_frames() const { return events.wanted.time; }
  bool corrects_randoms() const { return randoms.bands > 0 || events.has_randoms(); }
  Grid shown_grid() const {
    Grid shown = grid;
    for (int axis = 0; axis < 3; ++axis) shown.size[axis] -= 2 * margin[axis];
    return shown;
  }
};

struct Study {
  Setup setup;
  std::vector<Crystal> crystals;
  Image attenuation;  // Per millimetre.
  std::vector<std::string> warnings;
  std::map<std::string, double> figures;
};

tg::Description describe_mlem();

// Throws bad_input for options or files that cannot be used.
Study read_study(const Params& params, const Files& inputs);

inline Error bad_option(const std::string& name, std::string_view what) {
  return bad_input("--{} {}", name, what).in_field("params." + name);
}

inline std::string events_name(const Params& params) { return text_param(params, "events"); }

inline bool is_automatic(const Params& params, std::string_view option) {
  return find_param<std::string>(params, option) == "auto";
}
inline bool checks_ends(const Params& params) { return !is_set(params, "no-end-check"); }

}  // namespace traygrid::pet
