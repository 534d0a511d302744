// What both ways of back-projecting on a GPU keep of a scan, and how they size their work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/apps/tomography/reconstruction/gpu_filter.hpp"

namespace traygrid::fbp {

// A desktop freezes while a kernel runs, and its driver gives up after two seconds.
inline constexpr std::size_t most_updates_in_launch = std::size_t{1} << 35;

std::int64_t fixed_point(double value);

// Rows of slices get so much memory, and views as much again: the rest is left to the desktop.
std::size_t portion_bytes(const GpuLimits& limits);

struct Portion {
  int rows = 0;
  int views = 0;
};

struct GpuScan {
  GpuScan(const Geometry& geometry, Gpu& device);

  // Throws `unavailable` if there is no room for even one view.
  Portion fit(std::size_t row_bytes, std::size_t view_bytes, std::size_t spare_bytes = 0) const;
  // Starts to move [slices][views][column] to the device.
  void send(const Batch& batch, Extent slices, Extent part, GpuBuffer& sinograms) const;
  // Starts to move [batch.count][rows][column] from it.
  void fetch(const Batch& batch, Extent rows, GpuBuffer& slices) const;

  Gpu& gpu;
  int columns;
  int views;
  double center;
  std::unique_ptr<GpuProgram> program;
  GpuFilter filter;
  std::unique_ptr<GpuBuffer> directions;  // Each view's cosine and sine, in fixed point.
};

bool has_tensor_cores(const GpuScan& scan);
std::unique_ptr<Stages> make_tensor_stages(std::unique_ptr<GpuScan> scan);

}  // namespace traygrid::fbp
