#include "kernels/fbp/reconstruction/gpu_filter.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

#include "kernels/fbp/reconstruction/gpu_constants.h"
#include "kernels/fbp/reconstruction/ramp_filter.hpp"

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
      middle_pass_(program.kernel("middle_pass")) {
  const auto response = bit_reversed(filter_response(geometry));
  length_ = static_cast<int>(response.size());
  response_ = gpu.upload(response);
  roots_ = gpu.upload(roots_of_unity(length_));
  weights_ = gpu.upload(std::vector<float>(geometry.weights.begin(), geometry.weights.end()));
}

void GpuFilter::run(const GpuBuffer& sinograms, int slices, Range views, GpuBuffer& bins) {
  launch(
      *first_pass_, views.count,
      {&bins, roots_.get(), length_, &sinograms, slices, views.count, columns_, weights_.get(), views.first});
  int stride = length_ / pass_values;
  while (stride > pass_values) {
    stride /= pass_values;
    launch(*plain_pass_, views.count, {&bins, roots_.get(), length_, stride, /*forward=*/1});
  }
  const int levels_left = std::countr_zero(static_cast<unsigned>(stride));
  launch(*middle_pass_, views.count, {&bins, roots_.get(), length_, levels_left, response_.get()});
  for (; stride < length_; stride *= pass_values) {
    launch(*plain_pass_, views.count, {&bins, roots_.get(), length_, stride, /*forward=*/0});
  }
}

void GpuFilter::launch(GpuKernel& pass, int views, std::initializer_list<GpuArgument> arguments) {
  const int view_threads = length_ / pass_values * bin_pairs;
  const int group_threads = std::min({preferred_group_threads, gpu_.max_group_threads(pass), view_threads});
  gpu_.launch(pass, {view_threads / group_threads, views, group_threads}, arguments);
}

}  // namespace traygrid::fbp
