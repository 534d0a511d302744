// A job is one round of packs that each reconstruct a slab of rows. For a large scan that is compressed image
// by image, a round that regroups it comes first.
#include "kernels/fbp/app.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/error.hpp"
#include "kernels/devices/device.hpp"
#include "kernels/fbp/center/center.hpp"
#include "kernels/fbp/cut.hpp"
#include "kernels/fbp/progress.hpp"
#include "kernels/fbp/regrouping.hpp"
#include "kernels/fbp/scan/angles.hpp"
#include "kernels/fbp/volume.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::fbp {
namespace {

using Stage = Progress::Stage;

constexpr double most_clamped_percent = 1;  // A detector's dead pixels stay well below it.

struct Job {
  Job(const Params& params, const Files& inputs)
      : scan(open_scan(params, inputs)),
        shape(scan.projections->shape()),
        options(read_options(params, shape)) {}

  VolumeLayout volume() const { return {options.rows, shape.columns}; }

  std::optional<Regrouping> regrouping(const Progress& progress) const {
    if (progress.batch_views == 0) return std::nullopt;
    return Regrouping(shape, options.rows, progress.slab_rows, progress.probe_rows, progress.batch_views);
  }

  Scan scan;
  Shape shape;
  Options options;
};

// `range` is of views while regrouping, and of rows while reconstructing.
Params instructions(const Progress& progress, Range range) {
  return {{"progress", to_string(progress)},
          {"first", static_cast<double>(range.first)},
          {"end", static_cast<double>(range.end)}};
}

Plan plan_regrouping(const Job& job, Progress progress, const Pool& pool) {
  const Range rows = Regrouping::rows_to_read(job.options.rows, progress.probe_rows);
  progress.stage = Stage::regrouping;
  progress.batch_views = choose_batch_views(*job.scan.projections, rows, pool);
  Plan plan{.pack_memory_bytes = batch_memory_bytes(job.shape, rows, progress.batch_views),
            .state = to_string(progress)};
  for (const Range views : job.regrouping(progress)->batches())
    plan.packs.push_back({instructions(progress, views)});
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

std::optional<double> measure_center(const Job& job, const Progress& progress, const Files& made) {
  const auto regrouping = job.regrouping(progress);
  std::vector<float> probes =
      regrouping ? regrouping->read_probes(made) : read_probes(job, progress.probe_rows);
  repair(probes, job.shape.columns);
  const std::optional<double> center = find_center({job.shape.columns, job.scan.angles, probes});
  return center ? std::optional(std::round(*center * 100) / 100) : std::nullopt;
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

Plan plan_slabs(const Job& job, Progress progress, const Files& made) {
  const auto center = job.options.center ? job.options.center : measure_center(job, progress, made);
  const int middle = job.shape.columns / 2;
  progress.stage = Stage::reconstructing;
  progress.center = center.value_or(middle);
  Plan plan{.pack_memory_bytes = slab_memory_bytes(job.shape, progress.slab_rows),
            .state = to_string(progress),
            .figures = describe_scan(job.scan),
            .warnings = job.scan.warnings};
  plan.figures["center"] = progress.center;
  if (!center) {
    plan.warnings.push_back(
        fmt::format("the rotation centre could not be found, so column {} was used; if the slices look "
                    "smeared, give --center",
                    middle));
  }
  const auto regrouping = job.regrouping(progress);
  for (const Range slab : split(job.options.rows, progress.slab_rows)) {
    plan.packs.push_back({instructions(progress, slab),
                          regrouping ? regrouping->pieces_of(slab) : std::vector<std::string>()});
  }
  return plan;
}

Plan plan_first_round(const Job& job, const PlanContext& context) {
  Progress progress{.slab_rows = choose_slab_rows(job.shape, job.options.rows, context.pool)};
  if (!job.options.center) progress.probe_rows = choose_probe_rows(job.scan);
  return needs_regrouping(*job.scan.projections, job.options, progress.slab_rows)
             ? plan_regrouping(job, progress, context.pool)
             : plan_slabs(job, progress, context.made);
}

Plan plan_outputs(const Job& job, const Progress& progress, const PlanContext& context) {
  Plan plan = assemble_volume(job.volume(), progress.slab_rows, job.options.format, job.scan.pixel_angstroms,
                              context);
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

class FbpApp final : public App {
 public:
  AppDescription describe() const override { return describe_fbp(); }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    return Job(params, inputs).scan.files;
  }

  Plan plan(const PlanContext& context) override {
    const Job job(context.params, context.inputs);
    if (context.round == 1) return plan_first_round(job, context);
    const Progress progress = parse_progress(context.state);
    if (progress.stage == Stage::regrouping) return plan_slabs(job, progress, context.made);
    return plan_outputs(job, progress, context);
  }

  void compute(const PackContext& context) override {
    if (!job_) job_.emplace(context.params, context.inputs);
    const Progress progress = parse_progress(*find_param<std::string>(context.instructions, "progress"));
    const Range range{static_cast<int>(*find_param<double>(context.instructions, "first")),
                      static_cast<int>(*find_param<double>(context.instructions, "end"))};
    if (progress.stage == Stage::regrouping) {
      regroup(progress, range, context);
    } else {
      reconstruct(progress, range, context);
    }
  }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    return Regrouping::is_piece(name) ? floats_agree(one, other, {.allows_gaps = true})
                                      : slab_files_agree(name, one, other);
  }

 private:
  void regroup(const Progress& progress, Range views, const PackContext& context) {
    const Range rows = Regrouping::rows_to_read(job_->options.rows, progress.probe_rows);
    if (!batch_reader_) batch_reader_.emplace(job_->scan, rows, context.device.threads());
    job_->regrouping(progress)->write_batch(*batch_reader_, views, context.outputs);
  }

  void reconstruct(const Progress& progress, Range slab, const PackContext& context) {
    batch_reader_.reset();
    const Shape shape = job_->shape;
    const auto regrouping = job_->regrouping(progress);
    std::vector<float> sinograms =
        regrouping ? regrouping->read_slab(context.made, slab)
                   : SinogramReader(job_->scan, slab, context.device.threads()).read({0, shape.images});
    SlabWriter writer(job_->volume(), slab, repair(sinograms, shape.columns), context.outputs);

    if (!reconstructor_) {
      const std::vector<double>& angles = job_->scan.angles;
      reconstructor_ = make_reconstructor(context.device, {shape.columns, progress.center, angles,
                                                           view_weights(angles), job_->options.filter});
    }
    const std::size_t sinogram_pixels = sinograms.size() / slab.size();
    std::vector<float> slices;
    for (const Range group : split({0, slab.size()}, reconstructor_->preferred_slices())) {
      slices.resize(Shape{group.size(), shape.columns, shape.columns}.pixels());
      reconstructor_->reconstruct(
          std::span(sinograms).subspan(group.first * sinogram_pixels, group.size() * sinogram_pixels),
          slices);
      writer.write(slices);
    }
  }

  // Kept from pack to pack.
  std::optional<Job> job_;
  std::optional<SinogramReader> batch_reader_;  // It holds the mean flat and dark.
  std::unique_ptr<Reconstructor> reconstructor_;
};

}  // namespace

std::unique_ptr<App> make_fbp_app() { return std::make_unique<FbpApp>(); }

}  // namespace traygrid::fbp
