#include "tests/kernels/pet/water_scan.hpp"

#include <fmt/core.h>

#include <numbers>
#include <random>
#include <utility>

#include "kernels/formats/nifti.hpp"
#include "tests/kernels/memory_files.hpp"

namespace traygrid::pet::oracle {
namespace {

constexpr double light_mm_per_ps = 0.299792458;
constexpr double randoms_reach = 0.85;  // The scanner reports only lines within this share of its radius.

class Lots {
 public:
  double even(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(random_() >> 11) * 0x1p-53;
  }
  double normal() { return normal_(random_); }
  Point direction(double steepest) {
    const double z = even(-steepest, steepest);
    const double angle = even(0, 2 * std::numbers::pi);
    return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
  }
  double time_s(double seconds, double half_life_s) {
    const double rate = std::numbers::ln2 / half_life_s;
    return -std::log1p(even() * std::expm1(-rate * seconds)) / rate;
  }

 private:
  std::mt19937_64 random_{5};
  std::normal_distribution<double> normal_;
};

// `from` is counted from the water's middle.
double way_out_mm(const WaterScan& scan, const Point& from, const Point& way) {
  const double across = way[0] * way[0] + way[1] * way[1];
  const double outward = (from[0] * way[0] + from[1] * way[1]) / across;
  const double room = (scan.radius_mm * scan.radius_mm - from[0] * from[0] - from[1] * from[1]) / across;
  return std::min(std::sqrt(outward * outward + room) - outward,
                  (std::copysign(scan.length_mm / 2, way[2]) - from[2]) / way[2]);
}

void follow_decay(WaterScan& scan, double steepest, Lots& lots) {
  const double distance = scan.radius_mm * std::sqrt(lots.even());
  const double angle = lots.even(0, 2 * std::numbers::pi);
  const Point place{distance * std::cos(angle), distance * std::sin(angle),
                    scan.length_mm * lots.even(-0.5, 0.5)};
  Point way = lots.direction(steepest);
  std::array<Cylinder::Hit, 2> hits;
  for (Cylinder::Hit& found : hits) {
    const auto hit = scan.scanner.hit({place[0] + scan.middle_x_mm, place[1], place[2]}, way);
    if (!hit || lots.even() >= scan.efficiencies[hit->crystal] *
                                   std::exp(-WaterScan::water_per_mm * way_out_mm(scan, place, way)))
      return;
    found = *hit;
    way = {-way[0], -way[1], -way[2]};
  }
  const double flight_ps =
      (hits[1].flight_mm - hits[0].flight_mm) / light_mm_per_ps + lots.normal() * scan.resolution_ps / 2.355;
  scan.events.push_back({{hits[0].crystal, hits[1].crystal},
                         lots.time_s(scan.seconds, scan.half_life_s),
                         static_cast<float>(flight_ps)});
}

// Adds as many delayed events as random prompts.
void add_randoms(WaterScan& scan, Lots& lots) {
  const auto crystals = static_cast<double>(scan.efficiencies.size());
  const auto wanted = 2 * std::llround(static_cast<double>(scan.events.size()) * scan.randoms_share /
                                       (1 - scan.randoms_share));
  double tries = 0;
  for (std::int64_t made = 0; made < wanted; ++tries) {
    const Cylinder::Pair pair{static_cast<std::uint32_t>(lots.even(0, crystals)),
                              static_cast<std::uint32_t>(lots.even(0, crystals))};
    const double half_angle = std::numbers::pi * (1.0 * pair[0] - pair[1]) / scan.scanner.detectors;
    if (std::abs(std::cos(half_angle)) > randoms_reach ||
        lots.even() >= scan.efficiencies[pair[0]] * scan.efficiencies[pair[1]])
      continue;
    scan.events.push_back({pair, lots.time_s(scan.seconds, scan.half_life_s / 2),
                           static_cast<float>(scan.window_ps * lots.even(-0.5, 0.5)), made++ % 2 == 1});
  }
  scan.randoms_rate = tries / crystals / crystals / scan.seconds;
}

Vector centre_of_voxel(const Grid& grid, int voxel) {
  const int row = voxel / grid.size[0];
  return {grid.centre_mm(0, voxel % grid.size[0]), grid.centre_mm(1, row % grid.size[1]),
          grid.centre_mm(2, row / grid.size[1])};
}

}  // namespace

void WaterScan::record() {
  Lots lots;
  efficiencies.clear();
  events.clear();
  for (int crystal = 0; crystal < scanner.rings * scanner.detectors; ++crystal) {
    const double around = 0.85 + 0.15 * std::cos(2 * std::numbers::pi * crystal / scanner.detectors);
    efficiencies.push_back(crystal % 101 == 7 ? 0
                                              : around * (crystal % 8 == 0 ? 0.7 : 1) * lots.even(0.7, 1));
  }
  const double millilitres = std::numbers::pi * radius_mm * radius_mm * length_mm / 1000;
  const double rate = std::numbers::ln2 / half_life_s;
  const double decays = becquerels_per_ml * millilitres * -std::expm1(-rate * seconds) / rate;
  // Decays whose photons fly more steeply than this cannot meet two crystals, and are not followed.
  const double scanner_mm = scanner.rings * scanner.ring_mm;
  const double shortest_chord_mm =
      2 * std::sqrt(std::pow(scanner.radius_mm, 2) - std::pow(radius_mm + std::abs(middle_x_mm), 2));
  const double steepest = scanner_mm / std::hypot(scanner_mm, shortest_chord_mm);
  for (auto left = std::llround(decays * steepest); left > 0; --left) follow_decay(*this, steepest, lots);
  add_randoms(*this, lots);
  std::ranges::sort(events, {}, &Event::time_s);
}

std::array<double, 2> WaterScan::centre_and_rim(const Grid& grid, std::span<const float> image) const {
  const auto mean_between = [&](double inner, double outer) {
    double sum = 0;
    int count = 0;
    for (int voxel = 0; voxel < std::ssize(image); ++voxel) {
      const auto [x, y, z] = centre_of_voxel(grid, voxel);
      const double share = std::hypot(x - middle_x_mm, y) / radius_mm;
      if (share < inner || share > outer || std::abs(z) > length_mm / 3) continue;
      sum += image[voxel];
      ++count;
    }
    return sum / count / becquerels_per_ml;
  };
  return {mean_between(0, 0.4), mean_between(0.65, 0.85)};
}

std::string WaterScan::efficiency_table() const {
  std::string table = "crystal,efficiency\n";
  for (std::size_t crystal = 0; crystal < efficiencies.size(); ++crystal)
    table += fmt::format("{},{:.5f}\n", crystal, efficiencies[crystal]);
  return table;
}

std::string WaterScan::map(const Grid& grid, float air, float water) const {
  Image values(grid.voxels());
  for (int voxel = 0; voxel < std::ssize(values); ++voxel) {
    const auto [x, y, z] = centre_of_voxel(grid, voxel);
    const double across =
        std::clamp(0.5 + (radius_mm - std::hypot(x - middle_x_mm, y)) / grid.voxel_mm[0], 0.0, 1.0);
    const double along = std::clamp(0.5 + (length_mm / 2 - std::abs(z)) / grid.voxel_mm[2], 0.0, 1.0);
    values[voxel] = air + (water - air) * static_cast<float>(across * along);
  }
  return bytes_of(nifti_envelope({grid.size[2], grid.size[1], grid.size[0]}, grid.voxel_mm, "").header) +
         bytes_of(values);
}

std::string WaterScan::safir() const {
  std::vector<std::uint64_t> words;
  std::uint64_t last_mark = 0;
  for (const Event& event : events) {
    const std::uint64_t mark = std::uint64_t{1} << 63 | static_cast<std::uint64_t>(1000 * event.time_s);
    if (std::exchange(last_mark, mark) != mark) words.push_back(mark);
    const std::uint64_t each = scanner.detectors;
    const auto [one, other] = event.pair;
    words.push_back(one / each | other / each << 8 | one % each << 16 | other % each << 32 |
                    static_cast<std::uint64_t>(event.is_delayed) << 62);
  }
  return scanner.safir({}) + bytes_of(words);
}

std::string WaterScan::lm_dat() const {
  struct Record {
    std::uint32_t time_ms;
    Cylinder::Pair pair;
    float flight_ps;
    float randoms_rate;
  };
  const double fading = 2 * std::numbers::ln2 / half_life_s;
  const double first_rate = randoms_rate * fading * seconds / -std::expm1(-fading * seconds);
  std::vector<Record> records;
  for (const auto& [pair, time_s, flight_ps, is_delayed] : events) {
    const double rate =
        first_rate * std::exp(-fading * time_s) * efficiencies[pair[0]] * efficiencies[pair[1]];
    if (!is_delayed)
      records.push_back(
          {static_cast<std::uint32_t>(1000 * time_s), pair, flight_ps, static_cast<float>(rate)});
  }
  return bytes_of(records);
}

std::string WaterScan::text() const {
  std::string rows = "Time (ms),x1,y1,z1,x2,y2,z2,TOF [ps],delayed\n";
  for (const Event& event : events) {
    const Vector one = scanner.position(event.pair[0]);
    const Vector other = scanner.position(event.pair[1]);
    rows += fmt::format("{},{},{},{},{},{},{},{},{:d}\n", std::floor(1000 * event.time_s), one[0], one[1],
                        one[2], other[0], other[1], other[2], event.flight_ps, event.is_delayed);
  }
  return rows;
}

}  // namespace traygrid::pet::oracle
