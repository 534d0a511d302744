#include "kernels/md/system/frame_packs.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"

namespace traygrid::md {
namespace {

constexpr double shortest_pack_seconds = 0.25;
constexpr double longest_pack_seconds = 120;
constexpr int packs_for_each_slot = 3;
constexpr double most_packs = 10'000;

// A frame without a cell has edges of no length.
struct StoredFrame {
  std::uint64_t number;
  std::uint64_t offset;
  std::uint64_t size;
  Cell cell;
};

std::string index_name(int part) { return fmt::format("frames-{}", part); }

void write_index(const Trajectory& part, const std::string& name, Outputs& outputs) {
  std::vector<StoredFrame> stored;
  stored.reserve(part.frames.size());
  for (const Frame& frame : part.frames)
    stored.push_back({frame.number, frame.offset, frame.size, frame.cell.value_or(Cell{})});
  write_values(outputs, name, stored);
}

std::vector<Plan::Extent> extents_of(const Trajectory& part) {
  if (part.is_gzip) return {{part.name}};
  std::vector<Plan::Extent> extents;
  if (part.header_bytes > 0) extents.push_back({part.name, 0, part.header_bytes});
  for (const Frame& frame : part.frames) {
    if (frame.offset < part.header_bytes) continue;
    if (!extents.empty() && extents.back().offset + extents.back().size == frame.offset) {
      extents.back().size += frame.size;
    } else {
      extents.push_back({part.name, frame.offset, frame.size});
    }
  }
  return extents;
}

int read_instruction(const PackContext& context, std::string_view name) {
  return static_cast<int>(find_param<double>(context.instructions, name).value());
}

}  // namespace

int packs_wanted(double core_seconds, const Pool& pool) {
  const double to_fill_pool = packs_for_each_slot * std::max({1, pool.workers, pool.cpus + pool.gpus});
  // A pack takes all free cores of its worker.
  const double cores_each = std::max(1, pool.cpus / std::max(1, pool.workers));
  const double most =
      std::max(core_seconds / (shortest_pack_seconds * cores_each), core_seconds / longest_pack_seconds);
  const double count = std::clamp(to_fill_pool, core_seconds / longest_pack_seconds, most);
  return static_cast<int>(std::clamp(std::ceil(count), 1.0, most_packs));
}

std::vector<Plan::Pack> frame_packs(const Trajectory& trajectory, int count, Outputs& outputs) {
  count = std::min(count, static_cast<int>(trajectory.frames.size()));
  std::vector<Plan::Pack> packs;
  for (int index = 0; index < count; ++index) {
    const Trajectory part = trajectory.part(index, count);
    write_index(part, index_name(index), outputs);
    packs.push_back({.instructions = {{"part", static_cast<double>(index)},
                                      {"trajectory-name", part.name},
                                      {"trajectory-format", static_cast<double>(part.format)},
                                      {"trajectory-is-gzip", part.is_gzip},
                                      {"trajectory-atoms", static_cast<double>(part.atoms)}},
                     .files = {index_name(index)},
                     .reads = extents_of(part)});
  }
  return packs;
}

int part_of(const PackContext& context) { return read_instruction(context, "part"); }

Trajectory frames_of(const PackContext& context) {
  Trajectory part{.name = find_param<std::string>(context.instructions, "trajectory-name").value(),
                  .format = static_cast<Format>(read_instruction(context, "trajectory-format")),
                  .is_gzip = find_param<bool>(context.instructions, "trajectory-is-gzip").value(),
                  .atoms = read_instruction(context, "trajectory-atoms")};
  for (const StoredFrame& frame : read_values<StoredFrame>(context.made, index_name(part_of(context))))
    part.frames.push_back({frame.number, frame.offset, frame.size, Cell::from_edges(frame.cell.edges)});
  return part;
}

}  // namespace traygrid::md
