#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/md/rdf/counter.hpp"
#include "kernels/md/rdf/gpu_constants.h"

namespace traygrid::embedded {
std::string_view rdf_source();
std::string_view rdf_fatbin();
}  // namespace traygrid::embedded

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
  GpuCounter(Gpu& gpu, int bins)
      : gpu_(gpu),
        bins_(bins),
        tile_room_(std::min(most_tiles, gpu.limits().buffer_bytes / sizeof(Tile))),
        program_(gpu.load({embedded::rdf_source(), embedded::rdf_fatbin()})),
        plain_(program_->kernel("count_pairs")),
        with_shifts_(program_->kernel("count_pairs_with_shifts")),
        tiles_(gpu.allocate(tile_room_ * sizeof(Tile))),
        metric_(gpu.allocate(most_metric_floats * sizeof(float))),
        sums_(gpu.upload(Counts(bins))) {}

  int cluster_size() const override { return pair_threads; }

  void add(std::span<const SortedFrame> frames) override {
    for (const SortedFrame& frame : frames) add(frame);
  }

  Counts take_counts() override {
    Counts counts(bins_);
    sums_->read(0, std::as_writable_bytes(std::span(counts)));
    sums_ = gpu_.upload(Counts(bins_));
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
    const std::span<const std::byte> places = std::as_bytes(frame.places());
    if (places.size() != place_bytes_) places_ = gpu_.allocate(places.size());
    place_bytes_ = places.size();
    places_->write(0, places);
    const std::vector<float> metric = flatten(frame.metric());
    metric_->write(0, std::as_bytes(std::span(metric)));
  }

  void launch(const SortedFrame& frame, const std::vector<Tile>& tiles) {
    tiles_->write(0, std::as_bytes(std::span(tiles)));
    const auto tile_count = static_cast<int>(tiles.size());
    const int groups = std::min(tile_count, most_groups);
    const auto shifts = static_cast<int>(frame.metric().shifts.size());
    for (int first_bin = 0; first_bin < bins_; first_bin += pair_words) {
      const int bins = std::min<int>(pair_words, bins_ - first_bin);
      const int copies =
          std::min(warp_threads, static_cast<int>(std::bit_floor<unsigned>(pair_words / bins)));
      gpu_.launch(shifts == 0 ? *plain_ : *with_shifts_, {.groups_x = groups, .group_threads = pair_threads},
                  {places_.get(), static_cast<int>(frame.stride()), tiles_.get(), tile_count, groups,
                   metric_.get(), shifts, first_bin, bins, copies, sums_.get()});
    }
  }

  Gpu& gpu_;
  int bins_;
  std::size_t tile_room_;
  std::size_t place_bytes_ = 0;
  std::unique_ptr<GpuProgram> program_;
  std::unique_ptr<GpuKernel> plain_;
  std::unique_ptr<GpuKernel> with_shifts_;
  std::unique_ptr<GpuBuffer> places_;
  std::unique_ptr<GpuBuffer> tiles_;
  std::unique_ptr<GpuBuffer> metric_;
  std::unique_ptr<GpuBuffer> sums_;
};

}  // namespace

std::unique_ptr<PairCounter> make_gpu_counter(Gpu& gpu, int bins) {
  return std::make_unique<GpuCounter>(gpu, bins);
}

}  // namespace traygrid::md
