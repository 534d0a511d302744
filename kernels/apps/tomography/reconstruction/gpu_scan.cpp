#include "kernels/apps/tomography/reconstruction/gpu_scan.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/reconstruction/gpu_constants.h"

namespace traygrid::embedded {
std::string_view fbp_source();
std::string_view fbp_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::fbp {
namespace {

std::vector<std::int32_t> directions_of(const Geometry& geometry) {
  std::vector<std::int32_t> directions;
  for (const double angle : geometry.angles) {
    directions.push_back(static_cast<std::int32_t>(fixed_point(std::cos(angle))));
    directions.push_back(static_cast<std::int32_t>(fixed_point(std::sin(angle))));
  }
  return directions;
}

template <typename Value>
std::span<Value> lines(std::span<Value> all, std::size_t columns, std::size_t first, std::size_t count) {
  return all.subspan(first * columns, count * columns);
}

}  // namespace

std::int64_t fixed_point(double value) { return std::llround(std::ldexp(value, fraction_bits)); }

std::size_t portion_bytes(const GpuLimits& limits) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  return std::min({most_bytes, limits.memory_bytes / 4, limits.buffer_bytes});
}

GpuScan::GpuScan(const Geometry& geometry, Gpu& device)
    : gpu(device),
      columns(geometry.columns),
      views(static_cast<int>(geometry.angles.size())),
      center(geometry.center),
      program(gpu.load({embedded::fbp_source(), embedded::fbp_fatbin()})),
      filter(gpu, *program, geometry),
      directions(gpu.upload(directions_of(geometry))) {}

Portion GpuScan::fit(std::size_t row_bytes, std::size_t view_bytes, std::size_t spare_bytes) const {
  constexpr int most_views = 4096;
  const std::size_t bytes = portion_bytes(gpu.limits());
  if (bytes < std::max(row_bytes, spare_bytes + view_bytes)) {
    throw unavailable("this GPU has too little free memory for {} columns: use another device", columns);
  }
  return {std::min(columns, static_cast<int>(bytes / row_bytes)),
          std::min({views, most_views, static_cast<int>((bytes - spare_bytes) / view_bytes)})};
}

void GpuScan::send(const Batch& batch, Extent slices, Extent part, GpuBuffer& sinograms) const {
  for (int slice = slices.first; slice < slices.end(); ++slice) {
    const auto bytes = std::as_bytes(lines(batch.sinograms, columns, slice * views + part.first, part.count));
    sinograms.start_write((slice - slices.first) * bytes.size(), bytes);
  }
}

void GpuScan::fetch(const Batch& batch, Extent rows, GpuBuffer& slices) const {
  for (int slice = 0; slice < batch.count; ++slice) {
    const auto bytes =
        std::as_writable_bytes(lines(batch.slices, columns, slice * columns + rows.first, rows.count));
    slices.start_read(slice * bytes.size(), bytes);
  }
}

}  // namespace traygrid::fbp
