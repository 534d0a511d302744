// The host's side of back_projection.cl, which runs on any GPU, in single precision.
#include <algorithm>
#include <utility>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/reconstruction/gpu_constants.h"
#include "kernels/apps/tomography/reconstruction/gpu_scan.hpp"

namespace traygrid::fbp {
namespace {

static_assert(bin_slices == batch_slices);
constexpr std::size_t bin_bytes = batch_slices * sizeof(float);

struct TileKernel {
  std::unique_ptr<GpuKernel> kernel;
  int side = 0;
  int threads = 0;
};

TileKernel choose_tile_kernel(Gpu& gpu, GpuProgram& program) {
  TileKernel large{program.kernel("back_project_large_tiles"), large_tile_side, large_tile_threads};
  if (gpu.max_group_threads(*large.kernel) >= large.threads) return large;
  TileKernel small{program.kernel("back_project_small_tiles"), small_tile_side, small_tile_threads};
  if (gpu.max_group_threads(*small.kernel) >= small.threads) return small;
  throw unavailable(
      "back-projection needs groups of {} threads, but this device allows {}: use another back end",
      small.threads, gpu.max_group_threads(*small.kernel));
}

Portion fit_portion(const GpuScan& scan) {
  const std::size_t row_bytes = scan.columns * bin_bytes;
  Portion portion = scan.fit(row_bytes, row_bytes + scan.filter.length() * bin_bytes);
  const std::size_t pixels = static_cast<std::size_t>(portion.rows) * scan.columns * batch_slices;
  portion.views = static_cast<int>(std::min<std::size_t>(portion.views, most_updates_in_launch / pixels));
  return portion;
}

class GpuStages final : public Stages {
 public:
  explicit GpuStages(std::unique_ptr<GpuScan> scan)
      : scan_(std::move(scan)),
        gpu_(scan_->gpu),
        tiles_(choose_tile_kernel(gpu_, *scan_->program)),
        portion_(fit_portion(*scan_)),
        sinograms_(gpu_.allocate(bin_bytes * portion_.views * scan_->columns)),
        bins_(gpu_.allocate(bin_bytes * portion_.views * scan_->filter.length())),
        slices_(gpu_.allocate(bin_bytes * portion_.rows * scan_->columns)) {}

  int views_at_once() const override { return portion_.views; }
  int rows_at_once() const override { return portion_.rows; }

  void filter(const Batch& batch, Extent views) override {
    scan_->send(batch, {0, batch.count}, views, *sinograms_);
    scan_->filter.run({*sinograms_, batch.count, views}, views, *bins_);
  }

  void back_project(const Batch& batch, Extent views, Extent rows) override {
    gpu_.launch(*tiles_.kernel,
                {divide_up(scan_->columns, tiles_.side), divide_up(rows.count, tiles_.side), tiles_.threads,
                 static_cast<double>(views.count)},
                {slices_.get(), scan_->columns, rows.first, rows.count, bins_.get(), scan_->filter.length(),
                 scan_->directions.get(), views.first, views.count, fixed_point(scan_->center)});
    if (views.end() == scan_->views) scan_->fetch(batch, rows, *slices_);
  }

  void finish() override { gpu_.finish_transfers(); }

 private:
  std::unique_ptr<GpuScan> scan_;
  Gpu& gpu_;
  TileKernel tiles_;
  Portion portion_;
  std::unique_ptr<GpuBuffer> sinograms_;
  std::unique_ptr<GpuBuffer> bins_;
  std::unique_ptr<GpuBuffer> slices_;
};

}  // namespace

std::unique_ptr<Stages> make_gpu_stages(const Geometry& geometry, Gpu& gpu) {
  auto scan = std::make_unique<GpuScan>(geometry, gpu);
  if (geometry.precision == Precision::fast && has_tensor_cores(*scan))
    return make_tensor_stages(std::move(scan));
  return std::make_unique<GpuStages>(std::move(scan));
}

}  // namespace traygrid::fbp
