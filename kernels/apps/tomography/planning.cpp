#include "kernels/apps/tomography/planning.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/center/center.hpp"
#include "kernels/apps/tomography/cut.hpp"
#include "kernels/apps/tomography/inspection.hpp"
#include "kernels/apps/tomography/iterative/legs.hpp"
#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/apps/tomography/stripe_survey.hpp"
#include "kernels/apps/tomography/trials.hpp"
#include "kernels/apps/tomography/volume_encoding.hpp"

namespace traygrid::fbp {
namespace {

using Stage = Progress::Stage;

constexpr double most_clamped_percent = 1;  // A detector's dead pixels stay well below it.
constexpr double least_paganin_pixels = 0.1;

double to_hundredths(double value) { return std::round(value * 100) / 100; }

// What a reader of these rows needs for a drifting beam's flats, and for turning.
std::uint64_t reading_bytes(const Scan& scan, Range rows) {
  constexpr int turning_images = 8;
  const int images = (scan.interpolates_flats ? static_cast<int>(scan.flat_sets().size()) : 0) +
                     (scan.axis_degrees != 0 ? turning_images : 0);
  return Shape{images, scan.turning().source_rows(rows).size(), scan.projections->shape().columns}.pixels() *
         sizeof(float);
}

void plan_survey(const Job& job, Progress progress, ScanPlan& plan) {
  const StripeSurvey survey(job);
  const Range first = survey.bands().front();
  progress.stage = Stage::surveying;
  plan.memory_bytes = slab_memory_bytes(survey.shape(), first.size()) + reading_bytes(job.scan, first);
  for (const Range band : survey.bands()) plan.add_pack(progress, band);
}

void plan_regrouping(const Job& job, Progress progress, ScanPlan& plan) {
  const Range rows = job.rows_to_regroup(progress);
  progress.stage = Stage::regrouping;
  progress.regrouped_rows = progress.slab_rows;
  progress.batch_views = plan.pack_length(
      job.shape.images, cost_of_views(*job.scan.projections, job.scan.turning().source_rows(rows)));
  plan.memory_bytes =
      batch_memory_bytes(job.shape, rows, progress.batch_views, job.options) + reading_bytes(job.scan, rows);
  std::vector<std::string> stripes;
  if (StripeSurvey::is_needed(job.options)) stripes = StripeSurvey(job).results();
  for (const Range views : job.regrouping(progress)->batches()) plan.add_pack(progress, views, stripes);
}

// In one pass if the scan is small, since it may be compressed image by image.
std::vector<float> read_probes(const Job& job, const std::vector<int>& rows) {
  const std::size_t pixels = Shape{1, job.shape.images, job.shape.columns}.pixels();
  const bool in_one_pass =
      is_small(job.shape) && (job.scan.projections->block().rows > 1 || job.scan.axis_degrees != 0);
  const Range views{0, job.shape.images};
  std::vector<float> all;
  if (in_one_pass) all = SinogramReader(job.scan, {rows.front(), rows.back() + 1}, 1).read(views);
  std::vector<float> probes(rows.size() * pixels);
  for (std::span<float> rest = probes; const int row : rows) {
    if (in_one_pass) {
      std::copy_n(&all[(row - rows.front()) * pixels], pixels, rest.begin());
    } else {
      SinogramReader(job.scan, {row, row + 1}, 1).read(views, rest.first(pixels));
    }
    rest = rest.subspan(pixels);
  }
  return probes;
}

// What was made of the input, so that a misreading shows.
void describe_scan(const Scan& scan, const std::vector<double>& angles, ScanPlan& plan) {
  const auto count = [](const auto& stack) { return stack ? stack->shape().images : 0; };
  const auto [low, high] = std::ranges::minmax(angles);
  plan.report("views", angles.size());
  plan.report("flats", count(scan.flats));
  plan.report("darks", count(scan.darks));
  plan.report("angle_span_degrees", std::round((high - low) * 180 / std::numbers::pi * 1000) / 1000);
  for (const auto& [name, value] : {std::pair{"axis_angle_degrees", scan.axis_degrees},
                                    {"voxel_um", scan.setting.pixel_um * scan.binning.columns},
                                    {"energy_kev", scan.setting.energy_kev},
                                    {"distance_mm", scan.setting.distance_mm}}) {
    if (value != 0) plan.report(name, value);
  }
}

void describe_retrieval(double length_pixels, ScanPlan& plan) {
  plan.report("paganin_pixels", to_hundredths(length_pixels));
  if (length_pixels >= least_paganin_pixels) return;
  plan.warn(fmt::format(
      "phase retrieval blurs by only {:.2g} pixels, and changes little: check that --energy is in "
      "keV, --distance in mm and --pixel-size in micrometres",
      length_pixels));
}

void plan_slabs(const Job& job, Progress progress, ScanPlan& plan) {
  const auto regrouping = job.regrouping(progress);
  progress.coverage = inspect_sinograms(
      job, regrouping ? regrouping->read_probes(plan.made) : read_probes(job, progress.probe_rows), plan);
  describe_scan(job.scan, job.angles_used(progress.coverage), plan);
  if (job.options.paganin_pixels) describe_retrieval(*job.options.paganin_pixels, plan);
  if (!job.options.trials.empty()) plan.report("row", job.options.rows.first * job.scan.binning.rows);

  const Shape shape{job.shape.images, job.shape.rows, progress.coverage.side};
  if (job.options.solving) schedule_legs(job, progress, plan);
  if (shape != job.shape) {
    // Stitched slices are larger, so fewer may fit.
    progress.thin_slabs_to(plan.pack_length(job.slices().size(), cost_of_slices(shape, job.slices())));
    plan.memory_bytes = Shape{shape.images, progress.slab_rows, job.shape.columns}.pixels() * sizeof(float);
  }
  const std::vector<Range> slabs = split(job.slices(), progress.slab_rows);
  plan.memory_bytes += slab_memory_bytes(shape, progress.slab_rows, job.options.method) +
                       reading_bytes(job.scan, job.rows_of(slabs[slabs.size() / 2]));
  check_region(job.volume(progress.coverage), job.scan.binning.columns);
  expect_volume(job.volume(progress.coverage), plan);
  if (job.options.solving) return plan_first_leg(job, progress, plan);
  progress.stage = Stage::reconstructing;
  for (const Range slab : slabs)
    plan.add_pack(progress, slab,
                  regrouping ? regrouping->pieces_of(job.rows_of(slab)) : std::vector<std::string>());
}

void plan_first_round(ScanPlan& plan) {
  Scan scan = open_scan(plan.params, plan.inputs);
  for (const std::string& warning : scan.warnings) plan.warn(warning);
  Progress progress{.reading = inspect_images(scan, plan.params, plan)};
  const Job job(plan.params, std::move(scan), progress.reading);
  progress.slab_rows = plan.pack_length(job.slices().size(), cost_of_slices(job.shape, job.slices()));
  progress.probe_rows = choose_probe_rows(job.scan);
  expect_volume(job.volume({.side = job.shape.columns}), plan);
  if (StripeSurvey::is_needed(job.options)) return plan_survey(job, progress, plan);
  const int middle = job.shape.rows / 2;
  const int rows_for_one = job.scan.turning().source_rows({middle, middle + 1}).size();
  return needs_regrouping(*job.scan.projections, job.options, progress.slab_rows, rows_for_one)
             ? plan_regrouping(job, progress, plan)
             : plan_slabs(job, progress, plan);
}

void plan_outputs(const Job& job, const Progress& progress, ScanPlan& plan) {
  const VolumeLayout volume = job.volume(progress.coverage);
  const auto [repairs, preview] = assemble_volume(volume, progress.slab_rows, plan);
  job.options.trials.empty() ? plan.write_output("preview.png", preview)
                             : present_trials(volume, progress.slab_rows, job.options.trials, plan);
  plan.report("clamped_pixels", repairs.unusable);
  plan.report("outlier_pixels", repairs.outliers);
  const Shape used{job.shape.images, job.options.rows.size(), job.shape.columns};
  const double percent = 100 * static_cast<double>(repairs.unusable) / static_cast<double>(used.pixels());
  if (percent > most_clamped_percent) {
    plan.warn(
        fmt::format("{:.1f}% of the projections' pixels had no usable value and were filled in: check the "
                    "flats and darks",
                    percent));
  }
  if (repairs.outliers > 0) {
    plan.warn(fmt::format(
        "{} pixels were far too bright in one image alone, and were replaced; --no-despeckle keeps them",
        repairs.outliers));
  }
}

}  // namespace

void plan_scan(ScanPlan& plan, const std::optional<Progress>& last) {
  if (!last) return plan_first_round(plan);
  if (last->stage == Stage::encoding) return continue_encoding(*last->encoding, plan);
  const Job job(plan.params, open_scan(plan.params, plan.inputs), last->reading);
  if (last->stage == Stage::surveying) return plan_regrouping(job, *last, plan);
  if (last->stage == Stage::regrouping) return plan_slabs(job, *last, plan);
  if (last->stage == Stage::iterating) return plan_next_leg(job, *last, plan);
  if (job.options.solving) report_residuals(job, *last, plan);
  plan_outputs(job, *last, plan);
}

}  // namespace traygrid::fbp
