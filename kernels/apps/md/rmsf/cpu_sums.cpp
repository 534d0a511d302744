// The sums of sums.cl, a vector of atoms at a time. Highway compiles this file once for each instruction set.
#include <algorithm>

#include "kernels/apps/md/rmsf/sums.hpp"
#include "kernels/devices/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/rmsf/cpu_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, row_step>;
using Values = hn::Vec<Floats>;

Moments find_moments(const float* frame, const float* reference, std::size_t stride, std::size_t chunk) {
  const Floats floats;
  const auto total = [&](Values sums) { return hn::GetLane(hn::SumOfLanes(floats, sums)); };
  const std::size_t end = std::min(stride, (chunk + 1) * moment_atoms);
  Moments moments{};
  for (std::size_t i = 0; i < 3; ++i) {
    Values sums[5];  // With each row of the reference, and the weighted square.
    for (Values& sum : sums) sum = hn::Zero(floats);
    for (std::size_t atom = chunk * moment_atoms; atom < end; atom += hn::Lanes(floats)) {
      const Values p = hn::LoadU(floats, frame + i * stride + atom);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < 4; ++j)
        sums[j] = hn::MulAdd(p, hn::LoadU(floats, reference + j * stride + atom), sums[j]);
      sums[4] = hn::MulAdd(hn::Mul(p, p), hn::LoadU(floats, reference + 3 * stride + atom), sums[4]);
    }
    for (std::size_t j = 0; j < 3; ++j) moments.covariance[3 * i + j] = total(sums[j]);
    moments.weighted[i] = total(sums[3]);
    moments.weighted_square += total(sums[4]);
  }
  return moments;
}

// `spread` starts as zeros.
void find_spread(const float* frames, std::span<const Placement> placements, std::size_t stride,
                 std::size_t chunk, float* spread) {
  const Floats floats;
  const std::size_t end = std::min(stride, (chunk + 1) * moment_atoms);
  for (std::size_t index = 0; index < placements.size(); ++index) {
    const float* const frame = frames + 3 * stride * index;
    const float share = 1 / static_cast<float>(index + 1);
    const Values rest = hn::Set(floats, static_cast<float>(index) * share);
    for (std::size_t atom = chunk * moment_atoms; atom < end; atom += hn::Lanes(floats)) {
      Values squares = hn::LoadU(floats, spread + 3 * stride + atom);
      for (std::size_t i = 0; i < 3; ++i) {
        Values placed = hn::Set(floats, placements[index].shift[i]);
        for (std::size_t j = 0; j < 3; ++j) {
          const Values factor = hn::Set(floats, placements[index].rotation[3 * i + j]);
          placed = hn::MulAdd(factor, hn::LoadU(floats, frame + j * stride + atom), placed);
        }
        const Values mean = hn::LoadU(floats, spread + i * stride + atom);
        const Values step = hn::Sub(placed, mean);
        hn::StoreU(hn::MulAdd(hn::Set(floats, share), step, mean), floats, spread + i * stride + atom);
        squares = hn::MulAdd(hn::Mul(rest, step), step, squares);
      }
      hn::StoreU(squares, floats, spread + 3 * stride + atom);
    }
  }
}

}  // namespace traygrid::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md {

HWY_EXPORT(find_moments);
HWY_EXPORT(find_spread);

namespace {

class CpuSums final : public FrameSums {
 public:
  CpuSums(int threads, std::vector<float> reference)
      : threads_(threads), reference_(std::move(reference)), stride_(reference_.size() / 4) {}

  std::size_t most_frame_bytes() const override { return SIZE_MAX; }

  std::vector<Moments> moments(std::span<const float> frames) override {
    frames_ = frames;
    const int chunks = chunks_in(stride_);
    std::vector<Moments> moments(frames.size() / (3 * stride_) * chunks);
    parallel_for(threads_, static_cast<int>(moments.size()), [&](int item, int /*thread*/) {
      const float* const frame = &frames[3 * stride_ * (item / chunks)];
      moments[item] = HWY_DYNAMIC_DISPATCH(find_moments)(frame, reference_.data(), stride_, item % chunks);
    });
    return moments;
  }

  std::vector<float> spread(const std::vector<Placement>& placements) override {
    std::vector<float> rows(4 * stride_);
    parallel_for(threads_, chunks_in(stride_), [&](int chunk, int /*thread*/) {
      HWY_DYNAMIC_DISPATCH(find_spread)(frames_.data(), placements, stride_, chunk, rows.data());
    });
    return rows;
  }

 private:
  int threads_;
  std::vector<float> reference_;
  std::size_t stride_;
  std::span<const float> frames_;
};

}  // namespace

std::unique_ptr<FrameSums> make_cpu_sums(int threads, std::vector<float> reference) {
  return std::make_unique<CpuSums>(threads, std::move(reference));
}

}  // namespace traygrid::md
#endif
