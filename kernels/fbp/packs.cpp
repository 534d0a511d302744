#include "kernels/fbp/packs.hpp"

#include <atomic>
#include <cstddef>

#include "kernels/devices/device.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/fbp/corrections/paganin.hpp"
#include "kernels/fbp/corrections/stripes.hpp"
#include "kernels/fbp/cut.hpp"
#include "kernels/fbp/scan/angles.hpp"
#include "kernels/fbp/stripe_survey.hpp"
#include "kernels/fbp/trials.hpp"

namespace traygrid::fbp {

void ScanPacks::compute(const Order& order, const Files& made, Outputs& outputs) {
  if (order.progress.stage == Progress::Stage::surveying)
    return StripeSurvey(job_).survey(order.range, device_.threads(), outputs);
  if (order.progress.stage == Progress::Stage::regrouping) return regroup(order, made, outputs);
  batch_reader_.reset();
  const std::uint64_t clamped_pixels = prepare_sinograms(order, made);
  const bool has_trials = !job_.options.trials.empty();
  destine_slab(job_.volume(), order.range, job_.options.format, outputs);
  // All trials share one row, whose pixels count once.
  SlabWriter writer(job_.volume(), order.range, has_trials && order.range.first > 0 ? 0 : clamped_pixels,
                    outputs);
  if (has_trials) return reconstruct_trials(order.range, writer, outputs);
  reconstruct_slab(order.progress.center, writer);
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
    if (job_.options.rings) StripeSurvey(job_).correct(part, views.size(), made);
    retrieve_phase(part, {views.size(), reach.size(), job_.shape.columns}, *length, device_.threads());
  }
  regrouping.write_bands({sinograms, rows, views}, outputs);
}

std::uint64_t ScanPacks::prepare_sinograms(const Order& order, const Files& made) {
  const Range rows = job_.rows_of(order.range);
  const auto regrouping = job_.regrouping(order.progress);
  sinograms_ = sinogram_memory_.take(Shape{job_.shape.images, rows.size(), job_.shape.columns}.pixels());
  if (regrouping) {
    regrouping->read_slab(made, rows, sinograms_);
  } else {
    SinogramReader(job_.scan, rows, device_.threads()).read({0, job_.shape.images}, sinograms_);
  }
  const std::size_t pixels = sinograms_.size() / rows.size();
  std::atomic<std::uint64_t> clamped_pixels = 0;
  parallel_for(device_.threads(), rows.size(), [&](int row, int /*thread*/) {
    const std::span<float> sinogram = sinograms_.subspan(row * pixels, pixels);
    clamped_pixels += repair(sinogram, job_.shape.columns);
    if (job_.options.rings && !StripeSurvey::is_needed(job_.options))
      remove_stripes(sinogram, job_.shape.columns);
  });
  return clamped_pixels;
}

void ScanPacks::reconstruct_slab(double center, SlabWriter& writer) {
  if (!reconstructor_) reconstructor_ = reconstructor_at(center);
  const int side = job_.shape.columns;
  const std::size_t pixels = Shape{job_.shape.images, 1, side}.pixels();
  const int count = static_cast<int>(sinograms_.size() / pixels);
  for (const Range group : split({0, count}, slices_in_group)) {
    const std::span<float> slices = slice_memory_.take(Shape{group.size(), side, side}.pixels());
    reconstructor_->reconstruct(sinograms_.subspan(group.first * pixels, group.size() * pixels), slices);
    writer.write(slices, device_.threads());
  }
}

void ScanPacks::reconstruct_trials(Range slab, SlabWriter& writer, Outputs& outputs) {
  const std::span<float> slices =
      slice_memory_.take(Shape{1, job_.shape.columns, job_.shape.columns}.pixels());
  for (int trial = slab.first; trial < slab.end; ++trial) {
    reconstructor_at(job_.scan.binned_column(job_.options.trials[trial]))->reconstruct(sinograms_, slices);
    writer.write(slices, device_.threads());
    write_trial(job_.volume(), slab, slices, outputs);
  }
}

std::unique_ptr<Reconstructor> ScanPacks::reconstructor_at(double center) const {
  const std::vector<double>& angles = job_.scan.angles;
  return make_reconstructor(device_, {job_.shape.columns, center, angles, view_weights(angles),
                                      job_.options.filter, job_.options.method, job_.options.precision});
}

}  // namespace traygrid::fbp
