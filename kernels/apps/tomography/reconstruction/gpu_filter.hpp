// The host's side of filter.cl.
#pragma once

#include "kernels/apps/tomography/reconstruction/stages.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::fbp {

struct GpuSinograms {
  const GpuBuffer& buffer;  // [slices][views.count][column]
  int slices = 0;
  Extent views;
};

class GpuFilter {
 public:
  GpuFilter(Gpu& gpu, GpuProgram& program, const Geometry& geometry);

  // How many bins a filtered view has.
  int length() const { return length_; }
  const GpuBuffer& weights() const { return *weights_; }
  // Filters some of the `sinograms`' views into `bins`, [views.count][length][batch_slices].
  void run(const GpuSinograms& sinograms, Extent views, GpuBuffer& bins);

 private:
  int view_threads() const;
  int group_threads(const GpuKernel& pass) const;
  void launch(GpuKernel& pass, int views, std::initializer_list<GpuArgument> arguments);

  Gpu& gpu_;
  int columns_;
  int length_ = 0;
  std::unique_ptr<GpuKernel> first_pass_;
  std::unique_ptr<GpuKernel> plain_pass_;
  std::unique_ptr<GpuKernel> middle_pass_;
  std::unique_ptr<GpuKernel> middle_three_passes_;
  std::unique_ptr<GpuBuffer> weights_;
  std::unique_ptr<GpuBuffer> roots_;
  std::unique_ptr<GpuBuffer> response_;
};

}  // namespace traygrid::fbp
