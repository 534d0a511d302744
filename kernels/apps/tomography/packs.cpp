#include "kernels/apps/tomography/packs.hpp"

#include <cstddef>

#include "kernels/apps/tomography/corrections/outliers.hpp"
#include "kernels/apps/tomography/corrections/paganin.hpp"
#include "kernels/apps/tomography/corrections/views.hpp"
#include "kernels/apps/tomography/cut.hpp"
#include "kernels/apps/tomography/iterative/legs.hpp"
#include "kernels/apps/tomography/scan/angles.hpp"
#include "kernels/apps/tomography/stripe_survey.hpp"
#include "kernels/apps/tomography/trials.hpp"
#include "kernels/devices/device.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {

void ScanPacks::compute(const Order& order, const Files& made, Outputs& outputs) {
  if (order.progress.stage == Progress::Stage::surveying)
    return StripeSurvey(job_).survey(order.range, device_.threads(), outputs);
  if (order.progress.stage == Progress::Stage::regrouping) return regroup(order, made, outputs);
  batch_reader_.reset();
  const Coverage& coverage = order.progress.coverage;
  angles_ = job_.angles_used(coverage);
  const Repairs repairs = prepare_sinograms(order, made);
  if (job_.options.solving) leg_.emplace(order, made, outputs);
  if (order.progress.stage == Progress::Stage::iterating) return reconstruct(coverage, sinograms_, {});
  const bool has_trials = !job_.options.trials.empty();
  place_slab_in_output(job_.volume(coverage), order.range, outputs);
  // All trials share one row, whose pixels count once.
  SlabWriter writer(job_.volume(coverage), order.range,
                    has_trials && order.range.first > 0 ? Repairs{} : repairs, outputs);
  if (has_trials) return reconstruct_trials(order, writer, outputs);
  reconstruct_slab(coverage, writer);
}

// The centre is found from rows as they were measured, so phase retrieval does not move it.
void ScanPacks::regroup(const Order& order, const Files& made, Outputs& outputs) {
  const Range rows = job_.rows_to_regroup(order.progress);
  const Range views = order.range;
  if (!batch_reader_) batch_reader_.emplace(job_.scan, rows, device_.threads());
  std::vector<float> sinograms = batch_reader_->read(views);
  const Regrouping regrouping = *job_.regrouping(order.progress);
  regrouping.write_probes({sinograms, rows, views}, outputs);
  if (const std::optional<double> length = job_.options.paganin_pixels) {
    const Range reach = job_.rows_in_reach();
    const std::size_t row_pixels = sinograms.size() / rows.size();
    const auto part =
        std::span(sinograms).subspan((reach.first - rows.first) * row_pixels, reach.size() * row_pixels);
    if (job_.scan.despeckles) {
      // The filter would spread outliers past finding.
      const OutlierFinder finder(std::span(job_.scan.angles).subspan(views.first, views.size()),
                                 job_.shape.columns);
      parallel_for(device_.threads(), reach.size(),
                   [&](int row, int /*thread*/) { finder.mark(part.subspan(row * row_pixels, row_pixels)); });
    }
    if (job_.options.rings) StripeSurvey(job_).correct(part, views.size(), made);
    retrieve_phase(part, {views.size(), reach.size(), job_.shape.columns}, *length, device_.threads());
  }
  regrouping.write_bands({sinograms, rows, views}, outputs);
}

Repairs ScanPacks::prepare_sinograms(const Order& order, const Files& made) {
  const Range rows = job_.rows_of(order.range);
  const auto [views, all_rows, columns] = job_.shape;
  std::uint64_t field_outliers = 0;
  sinograms_ = memory_.sinograms.take(Shape{views, rows.size(), columns}.pixels());
  if (const auto regrouping = job_.regrouping(order.progress)) {
    regrouping->read_slab(made, rows, sinograms_);
  } else {
    const SinogramReader reader(job_.scan, rows, device_.threads());
    reader.read({0, views}, sinograms_);
    field_outliers = reader.outliers();
  }
  sinograms_ = drop_views(sinograms_, views, columns, order.progress.coverage.spoilt_views);
  const bool removes_stripes = job_.options.rings && !StripeSurvey::is_needed(job_.options);
  const Repairs repairs = clean_sinograms(sinograms_, job_.scan, angles_, removes_stripes, device_.threads());
  return {repairs.unusable, field_outliers + repairs.outliers};
}

std::span<const float> ScanPacks::extend(std::span<float> sinograms, const Coverage& coverage) {
  const std::optional<Stitching> stitcher = stitching(coverage);
  if (!stitcher && !coverage.is_padded) return sinograms;
  if (coverage.is_padded && !padding_) padding_.emplace(coverage.side);
  const std::size_t pixels = angles_.size() * job_.shape.columns;
  const std::size_t wide_pixels = angles_.size() * coverage.side;
  const std::size_t count = sinograms.size() / pixels;
  const std::span<float> extended = stitcher ? stitched_memory_.take(count * wide_pixels) : sinograms;
  parallel_for(device_.threads(), static_cast<int>(count), [&](int row, int /*thread*/) {
    const std::span<float> sinogram = extended.subspan(row * wide_pixels, wide_pixels);
    if (stitcher) stitcher->widen(sinograms.subspan(row * pixels, pixels), sinogram);
    if (padding_) padding_->apply(sinogram);
  });
  return extended;
}

void ScanPacks::reconstruct(const Coverage& coverage, std::span<float> sinograms, std::span<float> slices) {
  if (std::optional<Solving> solving = job_.options.solving) {
    solving->is_bounded = coverage.is_bounded;
    solving->air = coverage.air;
    if (!solver_) solver_.emplace(device_, rays_of(job_, coverage), coverage.side, *solving);
    return leg_->solve(*solver_, sinograms, slices);
  }
  if (!reconstructor_) reconstructor_.emplace(device_, geometry_for(coverage));
  reconstructor_->reconstruct(extend(sinograms, coverage), slices);
}

void ScanPacks::reconstruct_slab(const Coverage& coverage, SlabWriter& writer) {
  const std::size_t pixels = angles_.size() * job_.shape.columns;
  const int count = static_cast<int>(sinograms_.size() / pixels);
  for (const Range group : split({0, count}, slices_in_group)) {
    const std::span<float> slices =
        memory_.slices.take(Shape{group.size(), coverage.side, coverage.side}.pixels());
    reconstruct(coverage, sinograms_.subspan(group.first * pixels, group.size() * pixels), slices);
    writer.write(slices, device_.threads());
  }
}

void ScanPacks::reconstruct_trials(const Order& order, SlabWriter& writer, Outputs& outputs) {
  Coverage coverage = order.progress.coverage;
  const VolumeLayout layout = job_.volume(coverage);
  const std::span<float> slices = memory_.slices.take(Shape{1, coverage.side, coverage.side}.pixels());
  for (int trial = order.range.first; trial < order.range.end; ++trial) {
    coverage.center = job_.scan.binned_column(job_.options.trials[trial]);
    std::vector<float> sinogram(sinograms_.begin(), sinograms_.end());
    reconstructor_.reset();  // Each was made for another centre.
    solver_.reset();
    reconstruct(coverage, sinogram, slices);
    writer.write(slices, device_.threads());
    write_trial(layout, order.range, slices, outputs);
  }
}

std::optional<Stitching> ScanPacks::stitching(const Coverage& coverage) const {
  if (coverage.side == job_.shape.columns) return std::nullopt;
  return Stitching(job_.shape.columns, coverage.side, coverage.center);
}

Geometry ScanPacks::geometry_for(const Coverage& coverage) const {
  const std::optional<Stitching> stitcher = stitching(coverage);
  return {coverage.side,
          stitcher ? stitcher->wide_center() : coverage.center,
          angles_,
          stitcher ? Stitching::weights(angles_) : view_weights(angles_),
          job_.options.filter,
          job_.options.method,
          job_.options.precision,
          job_.options.trials.empty() ? job_.options.region : Region()};
}

}  // namespace traygrid::fbp
