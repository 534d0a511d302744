// The host's side of tensor_cores.cl.
//
// Transfers wait only for the kernels that use their buffer. So each half of a batch arrives in a buffer of
// its own while the other is filtered, and each band of rows leaves from its own while the next is computed.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/reconstruction/gpu_constants.h"
#include "kernels/apps/tomography/reconstruction/gpu_scan.hpp"

namespace traygrid::fbp {
namespace {

constexpr const char* back_projection_name = "back_project_cells";
constexpr int line_threads = 128;
constexpr std::size_t wide_bin_bytes = bin_slices * sizeof(float);
constexpr std::size_t narrow_bin_bytes = tensor_slices * sizeof(std::uint16_t);
constexpr std::size_t pixel_bytes = tensor_slices * sizeof(float);
// The filter works in this part of a portion's memory, which at best stays in a large card's cache.
constexpr int filter_share = 40;

class TensorStages final : public Stages {
 public:
  explicit TensorStages(std::unique_ptr<GpuScan> scan)
      : scan_(std::move(scan)),
        gpu_(scan_->gpu),
        first_bin_(static_cast<int>(std::floor(scan_->center)) -
                   reach_in_bins(scan_->columns, tensor_tile_side)),
        span_(2 * reach_in_bins(scan_->columns, tensor_tile_side) + tensor_window_bins) {
    const std::size_t columns = scan_->columns;
    const std::size_t wide_view_bytes = scan_->filter.length() * wide_bin_bytes;
    filtered_views_ = std::clamp(
        static_cast<int>(portion_bytes(gpu_.limits()) / filter_share / wide_view_bytes), 1, scan_->views);
    portion_ = scan_->fit(columns * pixel_bytes, columns * pixel_bytes + span_ * narrow_bin_bytes,
                          filtered_views_ * wide_view_bytes);
    const auto rows_in_launch = most_updates_in_launch / (columns * portion_.views * tensor_slices);
    band_rows_ = static_cast<int>(std::min<std::size_t>(
        portion_.rows, std::max<std::size_t>(1, rows_in_launch / tensor_tile_side) * tensor_tile_side));

    wide_ = gpu_.allocate(filtered_views_ * wide_view_bytes);
    narrow_ = gpu_.allocate(narrow_bin_bytes * portion_.views * span_);
    for (auto& half : sinograms_) half = gpu_.allocate(wide_bin_bytes * portion_.views * columns);
    for (const Extent band : pieces_of({0, portion_.rows}, band_rows_))
      bands_.push_back(gpu_.allocate(pixel_bytes * band.count * columns));
  }

  int slices_at_once() const override { return tensor_slices; }
  int views_at_once() const override { return portion_.views; }
  int rows_at_once() const override { return portion_.rows; }

  void filter(const Batch& batch, Extent views) override {
    gpu_.launch(*clear_peaks_, {.group_threads = tensor_slices / 2}, {peaks_.get()});
    for (const Extent half : pieces_of({0, batch.count}, bin_slices)) {
      GpuBuffer& sinograms = *sinograms_.at(half.first / bin_slices);
      scan_->send(batch, half, views, sinograms);
      gpu_.launch(*find_peaks_, {views.count, half.count, line_threads},
                  {peaks_.get(), half.first, &sinograms, views.count, scan_->columns,
                   &scan_->filter.weights(), views.first});
      for (const Extent part : pieces_of(views, filtered_views_)) {
        scan_->filter.run({sinograms, half.count, views}, part, *wide_);
        gpu_.launch(*narrow_bins_, {divide_up(2 * span_, line_threads), part.count, line_threads},
                    {narrow_.get(), span_, part.first - views.first, half.first, wide_.get(),
                     scan_->filter.length(), first_bin_, peaks_.get()});
      }
    }
  }

  void back_project(const Batch& batch, Extent views, Extent rows) override {
    for (const Extent band : pieces_of(rows, band_rows_)) {
      GpuBuffer& slices = *bands_[(band.first - rows.first) / band_rows_];
      gpu_.launch(
          *back_project_,
          {divide_up(scan_->columns, tensor_tile_side), divide_up(band.count, tensor_tile_side),
           tensor_threads, static_cast<double>(views.count)},
          {&slices, scan_->columns, band.first, band.count, narrow_.get(), span_, scan_->directions.get(),
           views.first, views.count, fixed_point(scan_->center - first_bin_), peaks_.get()});
      if (views.end() == scan_->views) scan_->fetch(batch, band, slices);
    }
  }

  void finish() override { gpu_.finish_transfers(); }

 private:
  std::unique_ptr<GpuScan> scan_;
  Gpu& gpu_;
  int first_bin_;  // The detector position of the first narrow bin.
  int span_;       // How many a view has.
  int filtered_views_ = 0;
  Portion portion_;
  int band_rows_ = 0;
  std::unique_ptr<GpuKernel> clear_peaks_ = scan_->program->kernel("clear_peaks");
  std::unique_ptr<GpuKernel> find_peaks_ = scan_->program->kernel("find_peaks");
  std::unique_ptr<GpuKernel> narrow_bins_ = scan_->program->kernel("narrow_bins");
  std::unique_ptr<GpuKernel> back_project_ = scan_->program->kernel(back_projection_name);
  std::unique_ptr<GpuBuffer> peaks_ = gpu_.allocate(tensor_slices / 2 * sizeof(float));
  std::array<std::unique_ptr<GpuBuffer>, tensor_slices / bin_slices> sinograms_;
  std::unique_ptr<GpuBuffer> wide_;  // A few views at a time, in single precision.
  std::unique_ptr<GpuBuffer> narrow_;
  std::vector<std::unique_ptr<GpuBuffer>> bands_;
};

}  // namespace

// The card's generation does not tell: one that is newer than the build runs the code of the oldest.
bool has_tensor_cores(const GpuScan& scan) {
  try {
    return scan.gpu.max_group_threads(*scan.program->kernel(back_projection_name)) >= tensor_threads;
  } catch (const Error&) {
    return false;
  }
}

std::unique_ptr<Stages> make_tensor_stages(std::unique_ptr<GpuScan> scan) {
  return std::make_unique<TensorStages>(std::move(scan));
}

}  // namespace traygrid::fbp
