// The host's side of filter.cl.
#pragma once

#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/fbp/reconstruction/stages.hpp"

namespace traygrid::fbp {

class GpuFilter {
 public:
  GpuFilter(Gpu& gpu, GpuProgram& program, const Geometry& geometry);

  // How many bins a filtered view has.
  int length() const { return length_; }
  // Filters `sinograms`, [slices][views.count][column], into `bins`, [views.count][length][batch_slices].
  void run(const GpuBuffer& sinograms, int slices, Range views, GpuBuffer& bins);

 private:
  void launch(GpuKernel& pass, int views, std::initializer_list<GpuArgument> arguments);

  Gpu& gpu_;
  int columns_;
  int length_ = 0;
  std::unique_ptr<GpuKernel> first_pass_;
  std::unique_ptr<GpuKernel> plain_pass_;
  std::unique_ptr<GpuKernel> middle_pass_;
  std::unique_ptr<GpuBuffer> weights_;
  std::unique_ptr<GpuBuffer> roots_;
  std::unique_ptr<GpuBuffer> response_;
};

}  // namespace traygrid::fbp
