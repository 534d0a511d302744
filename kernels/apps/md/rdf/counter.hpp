// What a device does for the radial distribution: it counts the pairs of tiles, by their distance.
//
// All devices find a pair's squared distance with the same fused multiply-adds, and compare that with the
// square of the nearest bin edge. How they round a root therefore changes nothing, and their counts are the
// same.
#pragma once

#include <memory>

#include "kernels/apps/md/rdf/sorted_frame.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md {

using Counts = std::vector<std::uint64_t>;

constexpr int cpu_cluster_size = 16;

class PairCounter {
 public:
  virtual ~PairCounter() = default;
  virtual int cluster_size() const = 0;  // For the frames that it is given.
  virtual void add(std::span<const SortedFrame> frames) = 0;
  // Of all that was added since the last call.
  virtual Counts take_counts() = 0;
};

std::unique_ptr<PairCounter> make_cpu_counter(int threads, int bins);
// The pack must outlive it.
std::unique_ptr<PairCounter> make_gpu_counter(tg::Pack& pack, int bins);

inline std::unique_ptr<PairCounter> make_pair_counter(tg::Pack& pack, int bins) {
  return pack.has_gpu() ? make_gpu_counter(pack, bins) : make_cpu_counter(pack.threads(), bins);
}

}  // namespace traygrid::md
