#include "kernels/apps/tomography/reconstruction/gpu_filter.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

#include "kernels/apps/tomography/reconstruction/gpu_constants.h"
#include "kernels/apps/tomography/reconstruction/ramp_filter.hpp"

namespace traygrid::fbp {
namespace {

constexpr int preferred_group_threads = 128;

std::vector<std::complex<float>> roots_of_unity(int length) {
  std::vector<std::complex<float>> roots(length / 2);
  for (int k = 0; k < length / 2; ++k) roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / length);
  return roots;
}

std::vector<float> bit_reversed(const std::vector<float>& values) {
  std::vector<float> reordered(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::size_t reversed = 0;
    for (std::size_t bit = 1; bit < values.size(); bit *= 2) reversed = 2 * reversed + index / bit % 2;
    reordered[reversed] = values[index];
  }
  return reordered;
}

}  // namespace

GpuFilter::GpuFilter(Gpu& gpu, GpuProgram& program, const Geometry& geometry)
    : gpu_(gpu),
      columns_(geometry.columns),
      first_pass_(program.kernel("first_pass")),
      plain_pass_(program.kernel("plain_pass")),
      middle_pass_(program.kernel("middle_pass")),
      middle_three_passes_(program.kernel("middle_three_passes")) {
  const auto response = bit_reversed(filter_response(geometry));
  length_ = static_cast<int>(response.size());
  response_ = gpu.upload(response);
  roots_ = gpu.upload(roots_of_unity(length_));
  weights_ = gpu.upload(std::vector<float>(geometry.weights.begin(), geometry.weights.end()));
}

void GpuFilter::run(const GpuSinograms& sinograms, Extent views, GpuBuffer& bins) {
  launch(*first_pass_, views.count,
         {&bins, roots_.get(), length_, &sinograms.buffer, sinograms.slices, sinograms.views.count, columns_,
          weights_.get(), views.first, views.first - sinograms.views.first});
  std::vector<int> strides{length_ / pass_values};
  while (strides.back() > pass_values) strides.push_back(strides.back() / pass_values);
  const int levels_left = std::countr_zero(static_cast<unsigned>(strides.back()));
  const bool merges =
      strides.size() > 1 && group_threads(*middle_three_passes_) >= bin_pairs * strides.back();
  if (merges) strides.pop_back();

  for (const int stride : std::span(strides).subspan(1))
    launch(*plain_pass_, views.count, {&bins, roots_.get(), length_, stride, /*forward=*/1});
  launch(merges ? *middle_three_passes_ : *middle_pass_, views.count,
         {&bins, roots_.get(), length_, levels_left, response_.get()});
  std::ranges::reverse(strides);
  for (const int stride : strides)
    launch(*plain_pass_, views.count, {&bins, roots_.get(), length_, stride, /*forward=*/0});
}

int GpuFilter::group_threads(const GpuKernel& pass) const {
  return std::min({preferred_group_threads, gpu_.max_group_threads(pass), view_threads()});
}

int GpuFilter::view_threads() const { return length_ / pass_values * bin_pairs; }

void GpuFilter::launch(GpuKernel& pass, int views, std::initializer_list<GpuArgument> arguments) {
  gpu_.launch(pass, {view_threads() / group_threads(pass), views, group_threads(pass)}, arguments);
}

}  // namespace traygrid::fbp
