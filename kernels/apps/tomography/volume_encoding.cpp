#include "kernels/apps/tomography/volume_encoding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/apps/tomography/pyramid.hpp"
#include "kernels/apps/tomography/stored_values.hpp"
#include "kernels/apps/tomography/volume.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::uint64_t voxels_at_once = 1 << 23;
constexpr int voxels_in_read = 1 << 18;
constexpr std::uint64_t encoding_bytes = 128 << 20;  // A pack needs so much beside a pyramid's band.
constexpr const char* tally_prefix = "tally-";
constexpr const char* integers_prefix = "integers-";

std::string tally_name(int pack) { return fmt::format("{}{}", tally_prefix, pack); }
std::string integers_name(Range slab) { return fmt::format("{}{}", integers_prefix, slab.first); }

std::vector<Range> slabs_of(const Encoding& encoding) {
  return split(encoding.layout.rows, encoding.slab_rows);
}

// The order's range holds just the pack's number.
void add_encoding_pack(const Encoding& encoding, const std::vector<std::string>& sources, ScanPlan& plan) {
  const auto pack = static_cast<int>(plan.orders.size());
  plan.add_pack({.stage = Progress::Stage::encoding, .encoding = encoding}, {pack, pack + 1}, sources);
  plan.orders.back().extents.emplace();  // It reads no input.
}

void plan_integers(const Encoding& encoding, ScanPlan& plan) {
  plan.memory_bytes = encoding_bytes;
  for (const Range slab : slabs_of(encoding)) add_encoding_pack(encoding, {slices_name(slab)}, plan);
}

void plan_level(const Encoding& encoding, ScanPlan& plan) {
  const PyramidRound round(encoding);
  plan.memory_bytes = encoding_bytes + round.memory_bytes();
  for (int pack = 0; pack < round.packs(); ++pack) add_encoding_pack(encoding, round.sources_of(pack), plan);
}

Tally write_integers(const VolumeLayout& layout, Range slab, ScanFiles& files, int threads) {
  const std::unique_ptr<Source> slices = files.open(slices_name(slab));
  const std::uint64_t count = slices->size() / sizeof(float);
  files.place_in_output(integers_name(slab), layout.output_name(), layout.offset_of(slab));
  Tally tally;
  std::vector<float> voxels;
  for (std::uint64_t first = 0; first < count; first += voxels_at_once) {
    voxels.resize(std::min(voxels_at_once, count - first));
    const std::vector<Range> reads = split({0, static_cast<int>(voxels.size())}, voxels_in_read);
    parallel_for(threads, static_cast<int>(reads.size()), [&](int read, int /*thread*/) {
      const auto part = std::span(voxels).subspan(reads[read].first, reads[read].size());
      slices->read((first + reads[read].first) * sizeof(float), std::as_writable_bytes(part));
    });
    tally.merge(quantise(voxels, layout.facts, threads));
    append_stored(files, integers_name(slab), voxels, layout.facts, threads);
  }
  return tally;
}

// Says what the range has clipped, and returns the statistics of the stored numbers.
Statistics report_tallies(const Encoding& encoding, int packs, ScanPlan& plan) {
  Tally total;
  for (int pack = 0; pack < packs; ++pack)
    total.merge(read_values<Tally>(*plan.made.open(tally_name(pack))).at(0));
  if (encoding.layout.facts.scale) plan.report("clipped_voxels", total.clipped);
  if (total.clipped > 0) {
    const auto [low, high] = rounded_outward(encoding.values);
    plan.warn(fmt::format(
        "{} voxels ({:.3g}%) lay outside --range, and were clipped to it; {:.9g}:{:.9g} holds all",
        total.clipped, 100 * static_cast<double>(total.clipped) / total.stored.count, low, high));
  }
  return total.stored;
}

// The metadata come last, so no viewer opens an image that lacks chunks.
void continue_pyramid(Encoding encoding, ScanPlan& plan) {
  const VolumeLayout& layout = encoding.layout;
  const std::string folder = layout.output_name() + '/';
  const PyramidRound round(encoding);
  if (encoding.level == 0) encoding.stored = report_tallies(encoding, round.packs(), plan);
  for (const std::string& chunk : round.chunks())
    plan.add_output(folder + chunk, PyramidRound::file_of(chunk));
  if (!round.is_last()) {
    ++encoding.level;
    return plan_level(encoding, plan);
  }
  for (const auto& [name, text] : zarr_metadata(layout.shape(), layout.facts, encoding.stored))
    plan.write_output(folder + name, text);
}

}  // namespace

void begin_encoding(VolumeLayout layout, int slab_rows, ValueRange values, ScanPlan& plan) {
  if (layout.storage.type == VoxelType::uint16) {
    layout.facts.scale = scale_spanning(layout.storage.range.value_or(rounded_outward(values)));
    plan.report("scale_factor", layout.facts.scale->factor);
    plan.report("add_offset", layout.facts.scale->offset);
  }
  const Encoding encoding{.layout = std::move(layout), .slab_rows = slab_rows, .values = values};
  encoding.layout.storage.format == Format::zarr ? plan_level(encoding, plan) : plan_integers(encoding, plan);
}

void continue_encoding(const Encoding& last, ScanPlan& plan) {
  if (last.layout.storage.format == Format::zarr) return continue_pyramid(last, plan);
  const Statistics stored = report_tallies(last, static_cast<int>(slabs_of(last).size()), plan);
  publish_slabs(last.layout, last.slab_rows, integers_name, stored, plan);
}

void encode(const Order& order, ScanFiles& files, int threads) {
  const Encoding& encoding = order.progress.encoding.value();
  const int pack = order.range.first;
  const Tally tally = encoding.layout.storage.format == Format::zarr
                          ? PyramidRound(encoding).compute(pack, files, files, threads)
                          : write_integers(encoding.layout, slabs_of(encoding).at(pack), files, threads);
  if (encoding.level == 0) write_values(files, tally_name(pack), std::span(&tally, 1));
}

// Two runs begin from the same floats, so only their statistics, which depend on the processor's vectors, may
// differ.
std::optional<bool> encoded_files_agree(const std::string& name, const Source& one, const Source& other) {
  if (name.starts_with(integers_prefix) || PyramidRound::makes(name)) return have_equal_bytes(one, other);
  if (!name.starts_with(tally_prefix)) return std::nullopt;
  if (one.size() != sizeof(Tally) || other.size() != sizeof(Tally)) return false;
  const Tally ours = read_values<Tally>(one).front();
  const Tally theirs = read_values<Tally>(other).front();
  return ours.clipped == theirs.clipped && statistics_agree(ours.stored, theirs.stored, {});
}

}  // namespace traygrid::fbp
