#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/reconstruction/stages.hpp"
#include "kernels/devices/device.hpp"

namespace traygrid::fbp {
namespace {

void check(const Geometry& geometry) {
  const int columns = geometry.columns;
  if (columns < 1 || columns > max_columns) {
    throw bad_input("the detector has {} columns, but 1 to {} can be reconstructed", columns, max_columns);
  }
  if (!std::isfinite(geometry.center) || geometry.center < -columns || geometry.center > 2 * columns) {
    throw bad_input("the center {} lies far outside the detector's {} columns", geometry.center, columns);
  }
  if (geometry.angles.empty() || geometry.angles.size() != geometry.weights.size()) {
    throw bad_input(
        "there are {} angles and {} weights, but each view needs one of each, and a slice needs a view",
        geometry.angles.size(), geometry.weights.size());
  }
  const auto finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(geometry.angles, finite) || !std::ranges::all_of(geometry.weights, finite)) {
    throw bad_input("a view's angle or weight is not a finite number");
  }
}

}  // namespace

Reconstructor::Reconstructor(Device& device, const Geometry& geometry)
    : columns_(geometry.columns), views_(static_cast<int>(geometry.angles.size())) {
  check(geometry);
  Gpu* const gpu = device.gpu();
  stages_ = geometry.method == Method::fourier ? make_fourier_stages(geometry, device.threads())
            : gpu != nullptr                   ? make_gpu_stages(geometry, *gpu)
                                               : make_cpu_stages(geometry, device.threads());
}

Reconstructor::~Reconstructor() = default;

void Reconstructor::reconstruct(std::span<const float> sinograms, std::span<float> slices) {
  const std::size_t sinogram_size = static_cast<std::size_t>(views_) * columns_;
  const std::size_t slice_size = static_cast<std::size_t>(columns_) * columns_;
  const std::size_t count = sinograms.size() / sinogram_size;
  assert(sinograms.size() == count * sinogram_size && slices.size() == count * slice_size);
  for (const Extent part : pieces_of({0, static_cast<int>(count)}, preferred_slices())) {
    const Batch batch{part.count, sinograms.subspan(part.first * sinogram_size, part.count * sinogram_size),
                      slices.subspan(part.first * slice_size, part.count * slice_size)};
    for (const Extent rows : pieces_of({0, columns_}, stages_->rows_at_once())) {
      for (const Extent views : pieces_of({0, views_}, stages_->views_at_once())) {
        stages_->filter(batch, views);
        stages_->back_project(batch, views, rows);
      }
    }
  }
  stages_->finish();
}

int Reconstructor::preferred_slices() const { return stages_->slices_at_once(); }

}  // namespace traygrid::fbp
