#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/apps/md/rdf/counter.hpp"
#include "kernels/apps/md/rdf/gpu_constants.h"

namespace traygrid::md {
namespace {

static_assert(sizeof(Tile) == tile_words * sizeof(std::int32_t));

constexpr int warp_threads = 32;
constexpr int longest_run = 1024;
constexpr int most_groups = 8192;
constexpr std::size_t most_metric_floats = std::size_t{4} * (2 + 13);
// With `longest_run`, this keeps a launch short, and a group's counts far below 2³².
constexpr std::size_t most_tiles = 1 << 15;
constexpr std::size_t shifts_for_a_pair = 4;  // So many take as long as the rest of a pair's work.

std::vector<float> flatten(const Metric& metric) {
  std::vector<float> floats{metric.ax, metric.by, metric.cz, 0, metric.bx, metric.cx, metric.cy, 0};
  for (const auto& [twice, square] : metric.shifts)
    floats.insert(floats.end(), {twice[0], twice[1], twice[2], square});
  return floats;
}

class GpuCounter final : public PairCounter {
 public:
  GpuCounter(tg::Pack& pack, int bins)
      : pack_(pack),
        bins_(bins),
        tile_room_(std::min<std::size_t>(most_tiles, pack.gpu_buffer_bytes() / sizeof(Tile))),
        tiles_(pack.allocate<Tile>(tile_room_)),
        metric_(pack.allocate<float>(most_metric_floats)),
        sums_(pack.upload(Counts(bins))) {}

  int cluster_size() const override { return pair_threads; }

  void add(std::span<const SortedFrame> frames) override {
    for (const SortedFrame& frame : frames) add(frame);
  }

  Counts take_counts() override {
    Counts counts(bins_);
    sums_.read(counts);
    sums_.write(Counts(bins_));
    return counts;
  }

 private:
  void add(const SortedFrame& frame) {
    upload(frame);
    const std::size_t slowdown = 1 + frame.metric().shifts.size() / shifts_for_a_pair;
    const std::size_t launch_tiles = std::min(tile_room_, most_tiles / slowdown);
    std::vector<Tile> tiles;
    const std::function add_in_pieces = [&](const Tile& tile) {
      for (int first = tile.run_begin; first < tile.run_end; first += longest_run) {
        if (tiles.size() == launch_tiles) launch(frame, std::exchange(tiles, {}));
        tiles.push_back({tile.cluster_begin, tile.cluster_end, first,
                         std::min(first + longest_run, tile.run_end), tile.weight});
      }
    };
    for (int cluster = 0; cluster < frame.clusters(); ++cluster) frame.for_each_tile(cluster, add_in_pieces);
    if (!tiles.empty()) launch(frame, tiles);
  }

  void upload(const SortedFrame& frame) {
    pack_.refill(places_, frame.places());
    metric_.write(flatten(frame.metric()));
  }

  void launch(const SortedFrame& frame, const std::vector<Tile>& tiles) {
    tiles_.write(tiles);
    const auto tile_count = static_cast<int>(tiles.size());
    const int groups = std::min(tile_count, most_groups);
    const auto shifts = static_cast<int>(frame.metric().shifts.size());
    for (int first_bin = 0; first_bin < bins_; first_bin += pair_words) {
      const int bins = std::min<int>(pair_words, bins_ - first_bin);
      const int copies =
          std::min(warp_threads, static_cast<int>(std::bit_floor<unsigned>(pair_words / bins)));
      pack_.launch(shifts == 0 ? "count_pairs" : "count_shifted_pairs",
                   {.groups_x = groups, .group_threads = pair_threads}, places_,
                   static_cast<int>(frame.stride()), tiles_, tile_count, groups, metric_, shifts, first_bin,
                   bins, copies, sums_);
    }
  }

  tg::Pack& pack_;
  int bins_;
  std::size_t tile_room_;
  tg::Buffer places_;
  tg::Buffer tiles_;
  tg::Buffer metric_;
  tg::Buffer sums_;
};

}  // namespace

std::unique_ptr<PairCounter> make_gpu_counter(tg::Pack& pack, int bins) {
  return std::make_unique<GpuCounter>(pack, bins);
}

}  // namespace traygrid::md
