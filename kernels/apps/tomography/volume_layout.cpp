#include "kernels/apps/tomography/volume_layout.hpp"

#include <array>
#include <cassert>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid::fbp {
namespace {

// An end that is left out is taken from `open`. Gives nothing unless the text is two numbers in ascending
// order, with a colon between them.
std::optional<ValueRange> parse_interval(std::string_view text, std::optional<ValueRange> open) {
  const std::vector<std::string> ends = split_text(text, ':');
  if (ends.size() != 2) return std::nullopt;
  const std::string_view first = trim(ends[0]);
  const std::string_view second = trim(ends[1]);
  const std::optional<double> low = open && first.empty() ? open->low : parse_decimal(first);
  const std::optional<double> high = open && second.empty() ? open->high : parse_decimal(second);
  if (!low || !high || *low >= *high) return std::nullopt;
  return ValueRange{*low, *high};
}

// Gives the binned pixels that hold any of those named.
std::optional<Range> parse_region_side(std::string_view text, int bin) {
  const std::optional<ValueRange> pixels = parse_interval(text, ValueRange{0, Region::edge});
  const auto is_index = [](double pixel) {
    return pixel >= 0 && pixel <= Region::edge && pixel == std::floor(pixel);
  };
  if (!pixels || !is_index(pixels->low) || !is_index(pixels->high)) return std::nullopt;
  const auto end = static_cast<int>(pixels->high);
  return Range{static_cast<int>(pixels->low) / bin, end == Region::edge ? end : 1 + (end - 1) / bin};
}

}  // namespace

std::string VolumeLayout::output_name() const {
  constexpr std::array names{"volume.mrc", "volume.tiff", "volume.h5", "volume.zarr"};
  return names.at(static_cast<std::size_t>(storage.format));
}

Envelope VolumeLayout::envelope(const Statistics& statistics) const {
  assert(storage.format != Format::zarr);
  if (storage.format == Format::tiff) return tiff_envelope(shape(), facts);
  if (storage.format == Format::h5) return hdf5_envelope(shape(), facts);
  return mrc_envelope(shape(), facts, statistics);
}

std::uint64_t VolumeLayout::offset_of(Range slab) const {
  const Shape before{slab.first - rows.first, y().size(), x().size()};
  return envelope({}).header.size() + before.pixels() * facts.voxel_bytes();
}

std::string slices_name(Range slab) { return fmt::format("slab-{}", slab.first); }

Region read_region(const Params& params, int bin) {
  const std::optional<std::string> given = find_param<std::string>(params, "roi");
  if (!given) return {};
  if (const std::vector<std::string> sides = split_text(*given, ','); sides.size() == 2) {
    const std::optional<Range> x = parse_region_side(sides[0], bin);
    const std::optional<Range> y = parse_region_side(sides[1], bin);
    if (x && y) return {*x, *y};
  }
  throw bad_input(
      "--roi {} is not X0:X1,Y0:Y1, such as 100:400,250:600: give a slice's columns and then its rows, "
      "counted "
      "from 0 and without X1 and Y1. --rows chooses the slices",
      excerpt(*given));
}

std::optional<ValueRange> read_value_range(const Params& params, VoxelType type) {
  constexpr double narrowest = 1e-30;
  constexpr double widest = 1e30;
  const std::optional<std::string> text = find_param<std::string>(params, "range");
  if (!text) return std::nullopt;
  if (type != VoxelType::uint16)
    throw bad_input("--range says what 16 bits are to span: add --dtype uint16, or leave it out");
  const std::optional<ValueRange> range = parse_interval(*text, std::nullopt);
  if (range && range->high - range->low >= narrowest && range->high - range->low <= widest) return range;
  throw bad_input("--range {} is not LOW:HIGH, such as -0.002:0.015: give two values, the lower first",
                  excerpt(*text));
}

void check_region(const VolumeLayout& layout, int bin) {
  const int last_end = layout.side + (bin > 1 ? 1 : 0);  // Binning may have dropped some pixels.
  for (const Range side : {layout.region.x, layout.region.y}) {
    if (side.first < layout.side && (side.end <= last_end || side.end == Region::edge)) continue;
    throw bad_input(
        "--roi reaches past the slices, which have {0} x {0} pixels{1}: all of them are 0:{0},0:{0}",
        layout.side * bin, bin > 1 ? " before binning" : "");
  }
}

}  // namespace traygrid::fbp
