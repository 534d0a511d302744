#include "kernels/apps/tomography/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "kernels/apps/tomography/corrections/paganin.hpp"

namespace traygrid::fbp {

namespace {

// How many degrees of the half turn the views cover, if a wedge is missing.
std::optional<double> limited_range(const std::vector<double>& angles) {
  const auto [low, high] = std::ranges::minmax(angles);
  const double degrees = (high - low) * 180 / std::numbers::pi;
  return degrees * (1 + 2.0 / static_cast<double>(angles.size())) < 170 ? std::optional(degrees)
                                                                        : std::nullopt;
}

}  // namespace

Job::Job(const Params& params, Scan opened, const Reading& reading) : scan(std::move(opened)) {
  scan.adopt(reading);
  shape = scan.shape();
  options = read_options(params, scan);
}

Range Job::slices() const {
  return options.trials.empty() ? options.rows : Range{0, static_cast<int>(options.trials.size())};
}

VolumeLayout Job::volume(const Coverage& coverage) const {
  const Setting& setting = scan.setting;
  VolumeLayout layout{slices(), coverage.side, {setting.pixel_um * angstroms_per_um * scan.binning.columns}};
  layout.region = options.region;
  layout.storage = options.storage;
  VolumeFacts& facts = layout.facts;
  facts.origin = {layout.rows.first, layout.y().first, layout.x().first};
  if (setting.energy_kev > 0) facts.quantities["energy_kev"] = setting.energy_kev;
  if (setting.distance_mm > 0) facts.quantities["distance_mm"] = setting.distance_mm;
  if (coverage.is_interior)
    facts.notes.emplace_back("Interior scan: the values have no exact scale or offset");
  if (const std::optional<double> degrees = limited_range(angles_used(coverage)))
    facts.notes.push_back(
        fmt::format("Views span {:.0f} degrees: shapes are stretched, values have no exact scale", *degrees));
  return layout;
}

std::vector<double> Job::angles_used(const Coverage& coverage) const {
  std::vector<double> angles;
  for (int view = 0; view < shape.images; ++view) {
    if (!std::ranges::binary_search(coverage.spoilt_views, view)) angles.push_back(scan.angles[view]);
  }
  return angles;
}

Range Job::rows_in_reach() const {
  const int reach = options.paganin_pixels ? paganin_reach(*options.paganin_pixels) : 0;
  return overlap({0, shape.rows}, {options.rows.first - reach, options.rows.end + reach});
}

Range Job::rows_to_regroup(const Progress& progress) const {
  return Regrouping::rows_to_read(rows_in_reach(), progress.probe_rows);
}

std::optional<Regrouping> Job::regrouping(const Progress& progress) const {
  if (progress.batch_views == 0) return std::nullopt;
  return Regrouping(shape, options.rows, progress.regrouped_rows, progress.probe_rows, progress.batch_views);
}

}  // namespace traygrid::fbp
