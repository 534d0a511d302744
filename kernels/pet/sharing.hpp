// How to cut the work. Its unit is one ray in one plane; a core does about 2^28 of those a second.
#pragma once

#include <bit>

#include "kernels/pet/sensitivity.hpp"

namespace traygrid::pet {

class Sharing {
 public:
  Sharing(const Setup& setup, const Pool& pool) : setup_(setup), pool_(pool) {}

  int sensitivity_parts(std::size_t crystals) const {
    const std::uint64_t work = sampled_pairs(setup_, crystals).size() * ray_work();
    return static_cast<int>(
        std::clamp<std::uint64_t>(work / longest_work(), worthwhile_parts(work), most_parts));
  }

  // With one shard, a pack does whole iterations by itself.
  int shards() const {
    if (setup_.shards > 0) return setup_.shards;
    return static_cast<int>(worthwhile_parts(setup_.events.records * ray_work() / setup_.subsets));
  }

  int iterations_in_a_pack() const {
    const std::uint64_t work = setup_.events.records * ray_work() + setup_.subsets * volume_work();
    return static_cast<int>(std::clamp<std::uint64_t>(longest_work() / work, 1, setup_.iterations));
  }

  std::uint64_t pack_memory_bytes() const {
    constexpr std::uint64_t other_bytes = 256 << 20;
    constexpr std::uint64_t volumes = volume_count + 5;
    const std::uint64_t map_bytes = Grid{setup_.attenuation.size}.voxels() * sizeof(float);
    return other_bytes + map_bytes + volumes * setup_.grid.voxels() * sizeof(float) +
           std::min<std::uint64_t>(setup_.events.records, most_kept_rays) *
               (sizeof(Ray) + (setup_.corrects_randoms() ? sizeof(float) : 0));
  }

 private:
  static constexpr std::uint64_t core_round_work = 1 << 26;  // Takes as long as the grid takes over a round.
  static constexpr std::uint64_t rounds_in_longest_pack = 64;
  static constexpr std::uint64_t gpu_cores = 32;
  static constexpr std::uint64_t voxel_work = 32;       // To blur a voxel, or to send it there and back.
  static constexpr std::uint64_t parts_per_device = 2;  // So that the faster take more.
  static constexpr std::uint64_t most_parts = 256;

  std::uint64_t ray_work() const { return std::max(std::ranges::max(setup_.grid.size), 32); }
  std::uint64_t volume_work() const { return setup_.grid.voxels() * voxel_work; }
  std::uint64_t longest_work() const { return rounds_in_longest_pack * least_work(); }

  // Of a pack that is worth its round and its image.
  std::uint64_t least_work() const {
    const std::uint64_t cores =
        pool_.gpus > 0 ? gpu_cores : std::max(pool_.cpus / std::max(pool_.workers, 1), 1);
    return cores * std::max(core_round_work, volume_work());
  }

  // A power of two, so that a worker more or less seldom changes it. Beside GPUs, cores would only be waited
  // for.
  std::uint64_t worthwhile_parts(std::uint64_t work) const {
    const std::uint64_t devices = pool_.gpus > 0 ? pool_.gpus : pool_.workers;
    if (devices <= 1) return 1;
    const std::uint64_t wanted = std::min(std::bit_ceil(devices * parts_per_device), most_parts);
    return std::clamp<std::uint64_t>(std::bit_floor(work / least_work()), 1, wanted);
  }

  Setup setup_;
  Pool pool_;
};

}  // namespace traygrid::pet
