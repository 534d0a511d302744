#include "kernels/fbp/planning.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/fbp/center/center.hpp"
#include "kernels/fbp/cut.hpp"
#include "kernels/fbp/inspection.hpp"
#include "kernels/fbp/scan/sinograms.hpp"
#include "kernels/fbp/stripe_survey.hpp"
#include "kernels/fbp/trials.hpp"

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

Plan plan_survey(const Job& job, Progress progress, Plan plan) {
  const StripeSurvey survey(job);
  const Range first = survey.bands().front();
  progress.stage = Stage::surveying;
  plan.pack_memory_bytes = slab_memory_bytes(survey.shape(), first.size()) + reading_bytes(job.scan, first);
  plan.state = to_string(progress);
  for (const Range band : survey.bands()) plan.packs.push_back({to_instructions({progress, band})});
  return plan;
}

Plan plan_regrouping(const Job& job, Progress progress, const Pool& pool, Plan plan) {
  const Range rows = job.rows_to_regroup(progress);
  progress.stage = Stage::regrouping;
  progress.regrouped_rows = progress.slab_rows;
  progress.batch_views =
      choose_batch_views(*job.scan.projections, job.scan.turning().source_rows(rows), pool);
  plan.pack_memory_bytes =
      batch_memory_bytes(job.shape, rows, progress.batch_views, job.options) + reading_bytes(job.scan, rows);
  plan.state = to_string(progress);
  std::vector<std::string> stripes;
  if (StripeSurvey::is_needed(job.options)) stripes = StripeSurvey(job).results();
  for (const Range views : job.regrouping(progress)->batches())
    plan.packs.push_back({to_instructions({progress, views}), stripes});
  return plan;
}

// In one pass if the scan is small, since it may be compressed image by image.
std::vector<float> read_probes(const Job& job, const std::vector<int>& rows) {
  const std::size_t pixels = Shape{1, job.shape.images, job.shape.columns}.pixels();
  const bool in_one_pass =
      is_small(job.shape) && (job.scan.projections->block().rows > 1 || job.scan.axis_degrees != 0);
  std::vector<float> probes;
  std::vector<float> sinograms;
  Range loaded;
  for (const int row : rows) {
    if (!loaded.contains(row)) {
      loaded = {row, (in_one_pass ? rows.back() : row) + 1};
      sinograms = SinogramReader(job.scan, loaded, 1).read({0, job.shape.images});
    }
    std::copy_n(&sinograms[(row - loaded.first) * pixels], pixels, std::back_inserter(probes));
  }
  return probes;
}

// What was made of the input, so that a misreading shows.
void describe_scan(const Scan& scan, const std::vector<double>& angles, Plan& plan) {
  const auto count = [](const auto& stack) { return stack ? stack->shape().images : 0; };
  const auto [low, high] = std::ranges::minmax(angles);
  plan.figures.insert(
      {{"views", angles.size()},
       {"flats", count(scan.flats)},
       {"darks", count(scan.darks)},
       {"angle_span_degrees", std::round((high - low) * 180 / std::numbers::pi * 1000) / 1000}});
  for (const auto& [name, value] : {std::pair{"axis_angle_degrees", scan.axis_degrees},
                                    {"voxel_um", scan.setting.pixel_um * scan.binning.columns},
                                    {"energy_kev", scan.setting.energy_kev},
                                    {"distance_mm", scan.setting.distance_mm}}) {
    if (value != 0) plan.figures[name] = value;
  }
}

void describe_retrieval(double length_pixels, Plan& plan) {
  plan.figures["paganin_pixels"] = to_hundredths(length_pixels);
  if (length_pixels >= least_paganin_pixels) return;
  plan.warnings.push_back(fmt::format(
      "phase retrieval blurs by only {:.2g} pixels, and changes little: check that --energy is in "
      "keV, --distance in mm and --pixel-size in micrometres",
      length_pixels));
}

std::uint64_t volume_bytes(Range slices, int side) {
  return Shape{slices.size(), side, side}.pixels() * sizeof(float);
}

// Stitched slices are larger, so fewer may fit. A slab must still lie within one of a regrouped scan's.
int refit_slab_rows(Shape shape, Range slices, const Progress& progress, const Pool& pool) {
  int rows = std::min(progress.slab_rows, choose_slab_rows(shape, slices, pool));
  while (progress.regrouped_rows % rows != 0) --rows;
  return rows;
}

Plan plan_slabs(const Job& job, Progress progress, const PlanContext& context, Plan plan) {
  const auto regrouping = job.regrouping(progress);
  progress.coverage = inspect_sinograms(
      job, regrouping ? regrouping->read_probes(context.made) : read_probes(job, progress.probe_rows), plan);
  describe_scan(job.scan, job.angles_used(progress.coverage), plan);
  if (job.options.paganin_pixels) describe_retrieval(*job.options.paganin_pixels, plan);
  if (!job.options.trials.empty()) plan.figures["row"] = job.options.rows.first * job.scan.binning.rows;

  const Shape shape{job.shape.images, job.shape.rows, progress.coverage.side};
  if (shape != job.shape) {
    progress.slab_rows = refit_slab_rows(shape, job.slices(), progress, context.pool);
    plan.pack_memory_bytes =
        Shape{shape.images, progress.slab_rows, job.shape.columns}.pixels() * sizeof(float);
  }
  const std::vector<Range> slabs = split(job.slices(), progress.slab_rows);
  plan.pack_memory_bytes += slab_memory_bytes(shape, progress.slab_rows, job.options.method) +
                            reading_bytes(job.scan, job.rows_of(slabs[slabs.size() / 2]));
  plan.output_bytes = volume_bytes(job.slices(), shape.columns);
  progress.stage = Stage::reconstructing;
  plan.state = to_string(progress);
  for (const Range slab : slabs) {
    plan.packs.push_back({to_instructions({progress, slab}), regrouping
                                                                 ? regrouping->pieces_of(job.rows_of(slab))
                                                                 : std::vector<std::string>()});
  }
  return plan;
}

Plan plan_first_round(const PlanContext& context) {
  Scan scan = open_scan(context.params, context.inputs);
  Plan plan{.warnings = scan.warnings};
  Progress progress{.reading = inspect_images(scan, context.params, plan)};
  const Job job(context.params, std::move(scan), progress.reading);
  progress.slab_rows = choose_slab_rows(job.shape, job.slices(), context.pool);
  progress.probe_rows = choose_probe_rows(job.scan);
  plan.output_bytes = volume_bytes(job.slices(), job.shape.columns);
  if (StripeSurvey::is_needed(job.options)) return plan_survey(job, progress, plan);
  const int middle = job.shape.rows / 2;
  const int rows_for_one = job.scan.turning().source_rows({middle, middle + 1}).size();
  return needs_regrouping(*job.scan.projections, job.options, progress.slab_rows, rows_for_one)
             ? plan_regrouping(job, progress, context.pool, plan)
             : plan_slabs(job, progress, context, plan);
}

Plan plan_outputs(const Job& job, const Progress& progress, const PlanContext& context) {
  const VolumeLayout volume = job.volume(progress.coverage);
  Plan plan = assemble_volume(volume, progress.slab_rows, job.options.format, context);
  if (!job.options.trials.empty())
    present_trials(volume, progress.slab_rows, job.options.trials, context, plan);
  const Shape used{job.shape.images, job.options.rows.size(), job.shape.columns};
  const double percent = 100 * plan.figures.at("clamped_pixels") / static_cast<double>(used.pixels());
  if (percent > most_clamped_percent) {
    plan.warnings.push_back(
        fmt::format("{:.1f}% of the projections' pixels had no usable value and were filled in: check the "
                    "flats and darks",
                    percent));
  }
  if (const double outliers = plan.figures.at("outlier_pixels"); outliers > 0) {
    plan.warnings.push_back(fmt::format(
        "{:.0f} pixels were far too bright in one image alone, and were replaced; --no-despeckle keeps them",
        outliers));
  }
  return plan;
}

}  // namespace

Plan plan_scan(const PlanContext& context) {
  if (context.round == 1) return plan_first_round(context);
  const Progress progress = parse_progress(context.state);
  const Job job(context.params, open_scan(context.params, context.inputs), progress.reading);
  if (progress.stage == Stage::surveying) return plan_regrouping(job, progress, context.pool, {});
  if (progress.stage == Stage::regrouping) return plan_slabs(job, progress, context, {});
  return plan_outputs(job, progress, context);
}

}  // namespace traygrid::fbp
