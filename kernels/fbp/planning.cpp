#include "kernels/fbp/planning.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/fbp/center/center.hpp"
#include "kernels/fbp/corrections/stripes.hpp"
#include "kernels/fbp/cut.hpp"
#include "kernels/fbp/job.hpp"
#include "kernels/fbp/stripe_survey.hpp"
#include "kernels/fbp/trials.hpp"

namespace traygrid::fbp {
namespace {

using Stage = Progress::Stage;

constexpr double most_clamped_percent = 1;  // A detector's dead pixels stay well below it.
constexpr double least_paganin_pixels = 0.1;

double to_hundredths(double value) { return std::round(value * 100) / 100; }

Plan plan_survey(const Job& job, Progress progress) {
  const StripeSurvey survey(job);
  progress.stage = Stage::surveying;
  Plan plan{.pack_memory_bytes = slab_memory_bytes(survey.views().shape(), survey.bands().front().size()),
            .state = to_string(progress)};
  for (const Range band : survey.bands()) plan.packs.push_back({to_instructions({progress, band})});
  return plan;
}

Plan plan_regrouping(const Job& job, Progress progress, const Pool& pool) {
  const Range rows = job.rows_to_regroup(progress);
  progress.stage = Stage::regrouping;
  progress.batch_views = choose_batch_views(*job.scan.projections, rows, pool);
  Plan plan{.pack_memory_bytes = batch_memory_bytes(job.shape, rows, progress.batch_views, job.options),
            .state = to_string(progress)};
  std::vector<std::string> stripes;
  if (StripeSurvey::is_needed(job.options)) stripes = StripeSurvey(job).results();
  for (const Range views : job.regrouping(progress)->batches())
    plan.packs.push_back({to_instructions({progress, views}), stripes});
  return plan;
}

// In one pass if the scan is small, since it may be compressed image by image.
std::vector<float> read_probes(const Job& job, const std::vector<int>& rows) {
  const std::size_t pixels = Shape{1, job.shape.images, job.shape.columns}.pixels();
  const bool in_one_pass = is_small(job.shape) && job.scan.projections->block().rows > 1;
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

// As a column of the detector, before binning.
std::optional<double> measure_center(const Job& job, const Progress& progress, const Files& made) {
  const auto regrouping = job.regrouping(progress);
  std::vector<float> probes =
      regrouping ? regrouping->read_probes(made) : read_probes(job, progress.probe_rows);
  repair(probes, job.shape.columns);
  const std::size_t pixels = probes.size() / progress.probe_rows.size();
  for (std::size_t start = 0; job.options.rings && start < probes.size(); start += pixels)
    remove_stripes(std::span(probes).subspan(start, pixels), job.shape.columns);
  const std::optional<double> center = find_center({job.shape.columns, job.scan.angles, probes});
  return center ? std::optional(to_hundredths(job.scan.detector_column(*center))) : std::nullopt;
}

// What was made of the input, so that a misreading shows.
std::map<std::string, double> describe_scan(const Scan& scan) {
  const auto count = [](const auto& stack) { return stack ? stack->shape().images : 0; };
  const auto [low, high] = std::ranges::minmax(scan.angles);
  return {{"views", count(scan.projections)},
          {"flats", count(scan.flats)},
          {"darks", count(scan.darks)},
          {"angle_span_degrees", std::round((high - low) * 180 / std::numbers::pi * 1000) / 1000}};
}

double settle_center(const Job& job, const Progress& progress, const Files& made, Plan& plan) {
  if (job.options.center) return *job.options.center;
  if (const std::optional<double> center = measure_center(job, progress, made)) return *center;
  const int middle = job.scan.detector.columns / 2;
  plan.warnings.push_back(
      fmt::format("the rotation centre could not be found, so column {} was used; if the slices look "
                  "smeared, give --center",
                  middle));
  return middle;
}

void describe_retrieval(double length_pixels, Plan& plan) {
  plan.figures["paganin_pixels"] = to_hundredths(length_pixels);
  if (length_pixels >= least_paganin_pixels) return;
  plan.warnings.push_back(fmt::format(
      "phase retrieval blurs by only {:.2g} pixels, and changes little: check that --energy is in "
      "keV, --distance in mm and --pixel-size in micrometres",
      length_pixels));
}

Plan plan_slabs(const Job& job, Progress progress, const Files& made) {
  Plan plan{.pack_memory_bytes = slab_memory_bytes(job.shape, progress.slab_rows, job.options.method),
            .figures = describe_scan(job.scan),
            .warnings = job.scan.warnings};
  if (job.options.paganin_pixels) describe_retrieval(*job.options.paganin_pixels, plan);
  if (job.options.trials.empty()) {
    plan.figures["center"] = settle_center(job, progress, made, plan);
    progress.center = job.scan.binned_column(plan.figures["center"]);
  } else {
    plan.figures["row"] = job.options.rows.first * job.scan.binning.rows;
  }
  progress.stage = Stage::reconstructing;
  plan.state = to_string(progress);
  const auto regrouping = job.regrouping(progress);
  for (const Range slab : split(job.volume().rows, progress.slab_rows)) {
    plan.packs.push_back({to_instructions({progress, slab}), regrouping
                                                                 ? regrouping->pieces_of(job.rows_of(slab))
                                                                 : std::vector<std::string>()});
  }
  return plan;
}

Plan plan_first_round(const Job& job, const PlanContext& context) {
  Progress progress{.slab_rows = choose_slab_rows(job.shape, job.volume().rows, context.pool)};
  if (!job.options.center && job.options.trials.empty()) progress.probe_rows = choose_probe_rows(job.scan);
  if (StripeSurvey::is_needed(job.options)) return plan_survey(job, progress);
  return needs_regrouping(*job.scan.projections, job.options, progress.slab_rows)
             ? plan_regrouping(job, progress, context.pool)
             : plan_slabs(job, progress, context.made);
}

Plan with_volume_size(const Job& job, Plan plan) {
  const VolumeLayout volume = job.volume();
  plan.output_bytes = Shape{volume.rows.size(), volume.side, volume.side}.pixels() * sizeof(float);
  return plan;
}

Plan plan_outputs(const Job& job, const Progress& progress, const PlanContext& context) {
  Plan plan = assemble_volume(job.volume(), progress.slab_rows, job.options.format, job.scan.pixel_angstroms,
                              context);
  if (!job.options.trials.empty())
    present_trials(job.volume(), progress.slab_rows, job.options.trials, context, plan);
  const Shape used{job.shape.images, job.options.rows.size(), job.shape.columns};
  const double percent = 100 * plan.figures.at("clamped_pixels") / static_cast<double>(used.pixels());
  if (percent > most_clamped_percent) {
    plan.warnings.push_back(
        fmt::format("{:.1f}% of the projections' pixels had no usable value and were filled in: look for "
                    "blank views, and check the flats and darks",
                    percent));
  }
  return plan;
}

}  // namespace

Plan plan_scan(const PlanContext& context) {
  const Job job(context.params, context.inputs);
  if (context.round == 1) return with_volume_size(job, plan_first_round(job, context));
  const Progress progress = parse_progress(context.state);
  if (progress.stage == Stage::surveying) return plan_regrouping(job, progress, context.pool);
  if (progress.stage == Stage::regrouping) return plan_slabs(job, progress, context.made);
  return plan_outputs(job, progress, context);
}

}  // namespace traygrid::fbp
