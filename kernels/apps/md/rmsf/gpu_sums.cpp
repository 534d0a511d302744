#include <algorithm>

#include "kernels/apps/md/rmsf/sums.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::embedded {
std::string_view rmsf_source();
std::string_view rmsf_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::md {
namespace {

static_assert(sizeof(Moments) == moment_floats * sizeof(float));
static_assert(sizeof(Placement) == placement_floats * sizeof(float));

class GpuSums final : public FrameSums {
 public:
  GpuSums(Gpu& gpu, const std::vector<float>& reference)
      : gpu_(gpu),
        stride_(reference.size() / 4),
        program_(gpu.load({embedded::rmsf_source(), embedded::rmsf_fatbin()})),
        find_moments_(program_->kernel("find_moments")),
        find_spread_(program_->kernel("find_spread")),
        reference_(gpu.upload(reference)),
        spread_(gpu.allocate(reference.size() * sizeof(float))) {}

  std::size_t most_frame_bytes() const override {
    return std::min(gpu_.limits().buffer_bytes, gpu_.limits().memory_bytes / 4);
  }

  std::vector<Moments> moments(std::span<const float> frames) override {
    const auto count = static_cast<int>(frames.size() / (3 * stride_));
    const int chunks = chunks_in(stride_);
    std::vector<Moments> moments(static_cast<std::size_t>(count) * chunks);
    if (count > room_) {
      frames_ = gpu_.allocate(frames.size_bytes());
      placements_ = gpu_.allocate(count * sizeof(Placement));
      moments_ = gpu_.allocate(std::span(moments).size_bytes());
      room_ = count;
    }
    frames_->write(0, std::as_bytes(frames));
    gpu_.launch(*find_moments_, {.groups_x = chunks, .groups_y = count, .group_threads = rmsf_threads},
                {frames_.get(), reference_.get(), static_cast<int>(stride_), chunks, moments_.get()});
    moments_->read(0, std::as_writable_bytes(std::span(moments)));
    return moments;
  }

  std::vector<float> spread(const std::vector<Placement>& placements) override {
    const auto stride = static_cast<int>(stride_);
    placements_->write(0, std::as_bytes(std::span(placements)));
    gpu_.launch(
        *find_spread_,
        {.groups_x = (stride + rmsf_threads - 1) / rmsf_threads,
         .group_threads = rmsf_threads,
         .group_work = static_cast<double>(placements.size())},
        {frames_.get(), placements_.get(), stride, static_cast<int>(placements.size()), spread_.get()});
    std::vector<float> rows(4 * stride_);
    spread_->read(0, std::as_writable_bytes(std::span(rows)));
    return rows;
  }

 private:
  Gpu& gpu_;
  std::size_t stride_;
  int room_ = 0;  // For so many frames.
  std::unique_ptr<GpuProgram> program_;
  std::unique_ptr<GpuKernel> find_moments_;
  std::unique_ptr<GpuKernel> find_spread_;
  std::unique_ptr<GpuBuffer> reference_;
  std::unique_ptr<GpuBuffer> spread_;
  std::unique_ptr<GpuBuffer> frames_;
  std::unique_ptr<GpuBuffer> placements_;
  std::unique_ptr<GpuBuffer> moments_;
};

}  // namespace

std::unique_ptr<FrameSums> make_gpu_sums(Gpu& gpu, const std::vector<float>& reference) {
  return std::make_unique<GpuSums>(gpu, reference);
}

}  // namespace traygrid::md
