// Finds the detector column onto which the rotation axis projects.
#pragma once

#include <numbers>
#include <optional>
#include <span>
#include <vector>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// Across a wider gap, in radians, mirroring finds false matches.
inline constexpr double widest_mirroring_gap = 7 * std::numbers::pi / 180;
inline constexpr double tilt_series_gap = 30 * std::numbers::pi / 180;
// A mismatch is 0 for mirror images and 1 for unrelated ones.
inline constexpr double worst_mirror_mismatch = 0.6;

// A few sinograms of one scan.
struct Probes {
  int columns = 0;
  std::span<const double> angles;  // In radians.
  std::span<const float> values;   // [probe][view][column]; finite.

  int views() const { return static_cast<int>(angles.size()); }
  int count() const { return static_cast<int>(values.size() / angles.size() / columns); }
  std::span<const float> line(int probe, int view) const {
    return values.subspan((probe * angles.size() + view) * columns, columns);
  }
};

// A few detector rows, in ascending order, that show the object. They depend on the scan alone.
std::vector<int> choose_probe_rows(const Scan& scan);

// By the method that suits the angles; nothing if the sinograms do not tell.
std::optional<double> find_center(const Probes& probes);

// Opposite views are mirror images about the axis. This holds for objects wider than the detector too.
std::optional<double> center_by_mirroring(const Probes& probes);

// How far the two views that come closest to being opposite fall short of it, in radians.
double mirroring_gap(std::span<const double> angles);

// The few views that mirroring needs at the least.
std::vector<int> seam_views(std::span<const double> angles);

// How badly opposite views match about the best centre. There must be 16 columns or more.
double mirror_mismatch(const Probes& probes);

struct MassFit {
  double center = 0;
  double standard_error = 0;
};

// An object's centre of mass swings about the axis as a sinusoid, over any range of angles. This needs the
// whole object in every view.
std::optional<MassFit> center_by_mass(const Probes& probes);

}  // namespace traygrid::fbp
