// Most pairs of a tile are out of reach. So a first pass gathers the squared distances of those that are not,
// and only they have their root taken and are counted. Highway compiles this file once for each instruction
// set.
#include <algorithm>

#include "kernels/apps/md/rdf/counter.hpp"
#include "kernels/devices/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/rdf/cpu_counter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, SortedFrame::padding>;
using Integers = hn::RebindToSigned<Floats>;
using Values = hn::Vec<Floats>;

// Squared distances that wait to be counted.
class Gathered {
 public:
  Gathered(std::span<std::uint64_t> counts, int weight) : counts_(counts), weight_(weight) {}

  // Of a cluster's atoms with a vector of the run's.
  template <bool has_shifts>
  HWY_INLINE void add(const SortedFrame& frame, const Tile& tile, int first) {
    const Floats floats;
    const Integers integers;
    const auto* const us = reinterpret_cast<const std::int32_t*>(frame.places().data());
    const std::int32_t* const vs = us + frame.stride();
    const std::int32_t* const ws = vs + frame.stride();
    const auto run_u = hn::LoadU(integers, us + first);
    const auto run_v = hn::LoadU(integers, vs + first);
    const auto run_w = hn::LoadU(integers, ws + first);
    const auto bins = static_cast<float>(counts_.size());
    const Values limit =
        hn::IfThenElseZero(hn::FirstN(floats, tile.run_end - first), hn::Set(floats, bins * bins));
    const Metric& metric = frame.metric();
    const Values ax = hn::Set(floats, metric.ax);
    const Values bx = hn::Set(floats, metric.bx);
    const Values cx = hn::Set(floats, metric.cx);
    const Values by = hn::Set(floats, metric.by);
    const Values cy = hn::Set(floats, metric.cy);
    const Values cz = hn::Set(floats, metric.cz);
    std::size_t size = size_;
    for (int atom = tile.cluster_begin, end = tile.cluster_end; atom < end; ++atom) {
      const Values u = hn::ConvertTo(floats, hn::Sub(run_u, hn::Set(integers, us[atom])));
      const Values v = hn::ConvertTo(floats, hn::Sub(run_v, hn::Set(integers, vs[atom])));
      const Values w = hn::ConvertTo(floats, hn::Sub(run_w, hn::Set(integers, ws[atom])));
      const Values x = hn::MulAdd(ax, u, hn::MulAdd(bx, v, hn::Mul(cx, w)));
      const Values y = hn::MulAdd(by, v, hn::Mul(cy, w));
      const Values z = hn::Mul(cz, w);
      Values square = hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z)));
      if constexpr (has_shifts) square = hn::Add(square, best_change(metric, x, y, z));
      const auto is_near = hn::Lt(square, limit);
      hn::StoreU(hn::Compress(square, is_near), floats, squares_ + size);
      size += hn::CountTrue(floats, is_near);
    }
    size_ = size;
    if (size_ >= batch) count();
  }

  void count() {
    const Floats floats;
    const Integers integers;
    std::int32_t bins[capacity];
    hn::StoreU(hn::Zero(floats), floats, squares_ + size_);
    for (std::size_t first = 0; first < size_; first += hn::Lanes(floats)) {
      const Values square = hn::Max(hn::LoadU(floats, squares_ + first), hn::Zero(floats));
      const auto edge = hn::NearestInt(hn::Sqrt(square));
      const Values distance = hn::ConvertTo(floats, edge);
      const auto is_below = hn::RebindMask(integers, hn::Lt(square, hn::Mul(distance, distance)));
      hn::StoreU(hn::Add(edge, hn::VecFromMask(integers, is_below)), integers, bins + first);
    }
    const std::uint64_t weight = weight_;
    for (const std::int32_t bin : std::span(bins, size_)) counts_[bin] += weight;
    size_ = 0;
  }

 private:
  static constexpr std::size_t batch = 1024;
  static constexpr std::size_t capacity = batch + std::size_t{cpu_cluster_size + 1} * SortedFrame::padding;

  static HWY_INLINE Values best_change(const Metric& metric, Values x, Values y, Values z) {
    const Floats floats;
    Values best = hn::Zero(floats);
    for (const auto& [twice, square] : metric.shifts) {
      Values gain = hn::Mul(z, hn::Set(floats, twice[2]));
      gain = hn::MulAdd(y, hn::Set(floats, twice[1]), gain);
      gain = hn::MulAdd(x, hn::Set(floats, twice[0]), gain);
      best = hn::Min(best, hn::Sub(hn::Set(floats, square), hn::Abs(gain)));
    }
    return best;
  }

  std::span<std::uint64_t> counts_;
  int weight_;
  std::size_t size_ = 0;
  float squares_[capacity];
};

template <bool has_shifts>
void gather_tile(const SortedFrame& frame, const Tile& tile, Gathered& gathered) {
  const auto lanes = static_cast<int>(hn::Lanes(Floats()));
  for (int first = tile.run_begin; first < tile.run_end; first += lanes)
    gathered.add<has_shifts>(frame, tile, first);
}

// Of every `step`th cluster.
void count_clusters(const SortedFrame& frame, int first, int step, std::span<std::uint64_t> counts) {
  Gathered once(counts, 1);
  Gathered twice(counts, 2);
  const auto gather = frame.metric().shifts.empty() ? gather_tile<false> : gather_tile<true>;
  const std::function visit = [&](const Tile& tile) { gather(frame, tile, tile.weight == 1 ? once : twice); };
  for (int cluster = first; cluster < frame.clusters(); cluster += step) frame.for_each_tile(cluster, visit);
  once.count();
  twice.count();
}

}  // namespace traygrid::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md {

HWY_EXPORT(count_clusters);

namespace {

class CpuCounter final : public PairCounter {
 public:
  CpuCounter(int threads, int bins) : threads_(threads), bins_(bins), counts_(threads * stride()) {}

  int cluster_size() const override { return cpu_cluster_size; }

  void add(std::span<const SortedFrame> frames) override {
    const int count = static_cast<int>(frames.size());
    const int shares = threads_ == 1 ? 1 : shares_for_each_thread * threads_ / count + 1;
    parallel_for(threads_, count * shares, [&](int item, int thread) {
      HWY_DYNAMIC_DISPATCH(count_clusters)(frames[item / shares], item % shares, shares, counts_of(thread));
    });
  }

  Counts take_counts() override {
    Counts sums(bins_);
    for (int thread = 0; thread < threads_; ++thread)
      std::ranges::transform(sums, counts_of(thread), sums.begin(), std::plus());
    std::ranges::fill(counts_, 0);
    return sums;
  }

 private:
  static constexpr int shares_for_each_thread = 8;
  static constexpr std::size_t gap = 16;  // Keeps the threads' counts in separate cache lines.

  std::size_t stride() const { return bins_ + gap; }
  std::span<std::uint64_t> counts_of(int thread) {
    return std::span(counts_).subspan(thread * stride(), bins_);
  }

  int threads_;
  std::size_t bins_;
  Counts counts_;
};

}  // namespace

std::unique_ptr<PairCounter> make_cpu_counter(int threads, int bins) {
  return std::make_unique<CpuCounter>(threads, bins);
}

}  // namespace traygrid::md
#endif
