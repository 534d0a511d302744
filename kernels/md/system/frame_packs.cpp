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
  std::uint64_t file;
  std::uint64_t place;
};

std::string index_name(int part) { return fmt::format("frames-{}", part); }

void add_extent(std::vector<Plan::Extent>& extents, const Trajectory& file, const Frame& frame) {
  if (file.is_gzip || frame.offset < file.header_bytes) return;
  if (!extents.empty() && extents.back().input == file.name &&
      extents.back().offset + extents.back().size == frame.offset) {
    extents.back().size += frame.size;
  } else {
    extents.push_back({file.name, frame.offset, frame.size});
  }
}

// The pack is told only of the files that hold its frames, and numbers them anew.
Plan::Pack make_pack(const Run& part, int index, Outputs& outputs) {
  std::vector<std::string> names;
  std::vector<std::string> formats;
  std::vector<std::string> packings;
  std::vector<Plan::Extent> extents;
  std::vector<StoredFrame> stored;
  for (const Frame& frame : part.frames) {
    const Trajectory& file = part.files[frame.file];
    if (names.empty() || names.back() != file.name) {
      names.push_back(file.name);
      formats.push_back(std::to_string(static_cast<int>(file.format)));
      packings.emplace_back(file.is_gzip ? "gzip" : "plain");
      if (file.is_gzip) extents.push_back({file.name});
      if (!file.is_gzip && file.header_bytes > 0) extents.push_back({file.name, 0, file.header_bytes});
    }
    add_extent(extents, file, frame);
    stored.push_back(
        {frame.number, frame.offset, frame.size, frame.cell.value_or(Cell{}), names.size() - 1, frame.place});
  }
  write_values(outputs, index_name(index), stored);
  return {.instructions = {{"part", static_cast<double>(index)},
                           {"trajectory-names", names},
                           {"trajectory-formats", formats},
                           {"trajectory-packings", packings},
                           {"trajectory-atoms", static_cast<double>(part.atoms)}},
          .files = {index_name(index)},
          .reads = extents};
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

std::vector<Plan::Pack> frame_packs(const Run& run, int count, Outputs& outputs) {
  std::vector<Plan::Pack> packs(std::min<std::size_t>(count, run.frames.size()));
  for (int index = 0; index < std::ssize(packs); ++index)
    packs[index] = make_pack(run.part(index, static_cast<int>(packs.size())), index, outputs);
  return packs;
}

int part_of(const PackContext& context) { return read_instruction(context, "part"); }

Run frames_of(const PackContext& context) {
  const auto list = [&](std::string_view name) {
    return find_param<std::vector<std::string>>(context.instructions, name).value();
  };
  const auto formats = list("trajectory-formats");
  const auto packings = list("trajectory-packings");
  Run part{.atoms = read_instruction(context, "trajectory-atoms")};
  for (const std::string& name : list("trajectory-names")) {
    const std::size_t file = part.files.size();
    part.files.push_back({.name = name,
                          .format = static_cast<Format>(std::stoi(formats.at(file))),
                          .is_gzip = packings.at(file) == "gzip",
                          .atoms = part.atoms});
  }
  for (const StoredFrame& frame : read_values<StoredFrame>(context.made, index_name(part_of(context)))) {
    const auto cell = Cell::from_edges(frame.cell.edges) ? std::optional(frame.cell) : std::nullopt;
    part.frames.push_back({frame.number, frame.offset, frame.size, cell, {}, frame.file, frame.place});
  }
  return part;
}

}  // namespace traygrid::md
