#include "kernels/apps/tomography/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/center/axis.hpp"
#include "kernels/apps/tomography/center/jitter.hpp"
#include "kernels/apps/tomography/corrections/field_of_view.hpp"
#include "kernels/apps/tomography/corrections/views.hpp"
#include "kernels/apps/tomography/iterative/tv_weight.hpp"
#include "kernels/apps/tomography/scan/fields.hpp"
#include "kernels/apps/tomography/scan/half_turns.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

// These are ratios of the stitched width to the detector's.
constexpr double deliberate_offset = 1.5;
constexpr double worthwhile_offset = 1.1;

void report_left_out(const std::vector<int>& spoilt, int total, std::string_view what, ScanPlan& plan) {
  constexpr std::size_t most_listed = 6;
  if (spoilt.empty()) return;
  plan.warn(fmt::format("left out {} of the {} {} (from 0: {}{}); --no-screening keeps them", spoilt.size(),
                        total, what,
                        fmt::join(std::span(spoilt).first(std::min(spoilt.size(), most_listed)), ", "),
                        spoilt.size() > most_listed ? " and more" : ""));
}

void report_axis(double found, double labelled, ScanPlan& plan) {
  if (found == 0) return;
  plan.warn(fmt::format(
      "the rotation axis lies at {} degrees to the columns, as {}, so the images were turned upright; "
      "--axis-angle 0 leaves them as they are",
      found,
      labelled == 0       ? "the views show"
      : found == labelled ? "the file's label says"
                          : "the label says and with the sign that the views show"));
}

// Of an object that is wider than the detector, views that are not nearly opposite match about a false
// centre.
bool is_too_coarse(const Probes& probes) {
  constexpr double widest_gap = 2.1 * std::numbers::pi / 180;
  constexpr double most_rim_movement = 4;  // Pixels.
  const double gap = mirroring_gap(probes.angles);
  if (gap <= widest_gap || gap * probes.columns / 2 <= most_rim_movement) return false;
  const CutEdges cut = find_cut_edges(probes);
  return cut.left && cut.right;
}

// As a column of the detector, before binning.
double settle_center(const Job& job, const Probes& probes, ScanPlan& plan) {
  const std::vector<double>& trials = job.options.trials;
  if (!trials.empty()) return trials[trials.size() / 2];
  if (job.options.center) return *job.options.center;
  std::vector<double>& found = plan.siblings.centers[text_param(plan.params, "scan")];
  if (const std::optional<double> center = is_too_coarse(probes) ? std::nullopt : find_center(probes))
    return found.emplace_back(std::round(job.scan.detector_column(*center) * 100) / 100);
  if (!found.empty()) {
    plan.warn("the views do not show where the rotation axis is, so it was taken from the other half turns");
    return median(found);
  }
  const int middle = job.scan.upright_detector().columns / 2;
  if (mirroring_gap(probes.angles) < tilt_series_gap) {
    throw bad_input(
        "the views do not show where the rotation axis is: give its column with --center, or find it "
        "among trials such as --center {}:{}:1",
        middle * 9 / 10, middle * 11 / 10);
  }
  plan.warn(fmt::format(
      "the views do not show where the tilt axis is, so the series was taken to be aligned about its middle "
      "column, {}; --center names another",
      middle));
  return middle;
}

void settle_field_of_view(const Job& job, const Probes& probes, Coverage& coverage, ScanPlan& plan) {
  const Options& options = job.options;
  const CutEdges cut = find_cut_edges(probes);
  const bool leans_right = 2 * coverage.center > probes.columns - 1;
  const bool is_near_cut = leans_right ? cut.right : cut.left;
  const bool is_far_cut = leans_right ? cut.left : cut.right;
  const int wide = stitched_columns(probes.columns, coverage.center);
  const bool gains = wide >= deliberate_offset * probes.columns ||
                     (is_near_cut && (!is_far_cut || wide >= worthwhile_offset * probes.columns));
  const bool is_round = is_whole_turn(probes.angles);
  const bool needs_whole_turns =
      options.stitch == Choice::yes ||
      (options.stitch == Choice::automatic && is_near_cut && wide >= deliberate_offset * probes.columns);
  if (needs_whole_turns && is_series(plan.params)) {
    throw bad_input(
        "about an offset axis, a half turn sees only half of the object: leave out --series to have whole "
        "turns "
        "stitched, or give --stitch no for the part that the detector sees");
  }
  if (options.stitch == Choice::yes && !is_round)
    throw bad_input("--stitch yes needs views all the way round, with no gap over 30 degrees");
  const bool stitches = wide > probes.columns && (options.stitch == Choice::yes ||
                                                  (options.stitch == Choice::automatic && is_round && gains));
  coverage.side = stitches ? wide : probes.columns;
  coverage.is_interior = is_far_cut || (is_near_cut && !stitches);
  coverage.is_padded =
      options.pad == Choice::yes || (options.pad == Choice::automatic && coverage.is_interior);
  if (stitches) {
    plan.warn(fmt::format(
        "the scan is a whole turn about an offset axis, so opposite views were stitched into slices of {} "
        "pixels; --stitch no keeps the detector's width",
        wide));
  }
  if (coverage.is_interior && coverage.is_padded) {
    plan.warn(fmt::format(
        "the object is wider than the field of view, so the {} were padded, but such an interior scan has no "
        "exact scale or offset; --pad no leaves the edges",
        options.solving ? "slices' edges" : "views' edges"));
  }
}

// Whether the views are negative beyond their noise, as are those of a tilt series that was normalised to a
// mean of zero. They are judged by the squares of short strips' means, to which a slight offset of the air
// adds little.
bool is_much_negative(const Probes& probes) {
  constexpr int strips = 32;
  constexpr double noise_margin = 4;
  constexpr double most_negative_share = 0.05;
  const std::size_t width = std::max(1, probes.columns / strips);
  const double lowest = -noise_margin * estimate_noise(probes.values, probes.columns) / std::sqrt(width);
  double negative = 0;
  double all = 0;
  for (std::size_t start = 0; start + width <= probes.values.size(); start += width) {
    const double mean = mean_of(probes.values.subspan(start, width));
    negative += mean < lowest ? mean * mean : 0;
    all += mean * mean;
  }
  return negative > most_negative_share * all;
}

// What the air reads at the lower of the detector's edges, if that is so far below zero that it matters.
double negative_air(const Probes& probes) {
  constexpr double least_share = 0.01;  // Of the mean line integral.
  constexpr double noise_margin = 4;
  const int width = std::max(1, probes.columns / 32);
  const double lines = static_cast<double>(probes.count()) * probes.views();
  const auto level_from = [&](std::size_t first) {
    double sum = 0;
    for (std::size_t start = first; start < probes.values.size(); start += probes.columns)
      sum += mean_of(probes.values.subspan(start, width));
    return sum / lines;
  };
  const double air = std::min(level_from(0), level_from(probes.columns - width));
  const double noise = estimate_noise(probes.values, probes.columns) / std::sqrt(lines * width);
  return -air > least_share * std::abs(mean_of(probes.values)) + noise_margin * noise ? air : 0;
}

// A volume that is bounded at zero cannot explain negative views, and would make the object too faint
// instead.
void settle_bound(Choice bound, const Probes& probes, Coverage& coverage, ScanPlan& plan) {
  coverage.is_bounded = bound != Choice::no;
  if (bound != Choice::automatic) return;
  if (is_much_negative(probes)) {
    coverage.is_bounded = false;
    return plan.warn(
        "much of the scan is negative, which no volume that is bounded at zero could explain, so the bound "
        "was "
        "lifted; --bound yes keeps it");
  }
  coverage.air = negative_air(probes);
  if (coverage.air == 0) return;
  plan.warn(
      fmt::format("the air reads {:.2g}, as if the beam had grown brighter than in the flats, so the views "
                  "were raised by as "
                  "much; --bound yes or no leaves them as they are",
                  coverage.air));
}

}  // namespace

Reading inspect_images(Scan scan, const Params& params, ScanPlan& plan) {
  Reading reading{.axis_degrees = scan.axis_degrees};
  if (scan.screens_images) {
    reading.spoilt_flats = find_spoilt_flats(scan);
    reading.spoilt_darks = find_lit_darks(scan);
    if (scan.flats)
      report_left_out(reading.spoilt_flats, scan.flats->shape().images,
                      "flats as shadowed by the sample or far too bright", plan);
    if (scan.darks)
      report_left_out(reading.spoilt_darks, scan.darks->shape().images, "darks as reached by light", plan);
    scan.adopt(reading);
  }
  const double drift = is_set(params, "no-flat-drift") ? 0 : measure_drift(scan);
  if (drift > 0) {
    reading.interpolates_flats = scan.interpolates_flats = true;
    plan.warn(
        fmt::format("the beam drifted by {:.1f}% between the {} sets of flats, so each view got a flat that "
                    "is interpolated "
                    "between them; --no-flat-drift uses their mean",
                    100 * drift, scan.flat_sets().size()));
  }
  if (!params.contains("axis-angle")) {
    reading.axis_degrees = find_axis_degrees(scan);
    report_axis(reading.axis_degrees, scan.axis_degrees, plan);
    if (!has_views_at_hand(scan)) {
      plan.warn(
          "no view of this file can be read by itself, so the rotation axis was not checked for a lean; "
          "--axis-angle gives one");
    }
  }
  return reading;
}

Coverage inspect_sinograms(const Job& job, std::vector<float> probes, ScanPlan& plan) {
  const auto [views, rows, columns] = job.shape;
  Coverage coverage;
  if (job.scan.screens_images)
    coverage.spoilt_views = find_spoilt_views({columns, job.scan.angles, probes}, job.scan.takes_logarithm());
  report_left_out(coverage.spoilt_views, views, "views as blank, blocked or without the object", plan);
  const std::vector<double> angles = job.angles_used(coverage);
  const std::span<float> values = drop_views(probes, views, columns, coverage.spoilt_views);
  clean_sinograms(values, job.scan, angles, job.options.rings, 1);

  const Probes sound{columns, angles, values};
  if (job.scan.screens_images && mirroring_gap(angles) >= tilt_series_gap && are_views_jittered(sound)) {
    throw bad_input(
        "the object jumps to and fro from one tilt to the next, so the series is not aligned: align it "
        "first, as "
        "with IMOD or AreTomo; --no-screening reconstructs it as it is");
  }
  const double center = settle_center(job, sound, plan);
  if (job.options.trials.empty()) plan.report("center", center);
  coverage.center = job.scan.binned_column(center);
  settle_field_of_view(job, sound, coverage, plan);
  if (job.options.solving) settle_bound(job.options.bound, sound, coverage, plan);
  return coverage;
}

}  // namespace traygrid::fbp
