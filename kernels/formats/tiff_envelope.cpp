// libtiff cannot describe pixels that it has not written, so the few tags are laid out here: the header, then
// every page's one strip, then every page's directory.
#include <fmt/core.h>
#include <tiff.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/formats/envelope.hpp"

namespace traygrid {
namespace {

struct Tag {
  std::uint16_t id;
  TIFFDataType type;
  std::uint64_t value;  // Or where the values are, if they do not fit.
  std::uint64_t count = 1;
};

// How many bytes each part takes. A word holds an offset, a count of values or a tag's value.
struct Flavour {
  int header;
  int word;
  int tag_count;
  TIFFDataType word_type;
};

constexpr Flavour classic{.header = 8, .word = 4, .tag_count = 2, .word_type = TIFF_LONG};
constexpr Flavour big{.header = 16, .word = 8, .tag_count = 8, .word_type = TIFF_LONG8};

void put(std::vector<std::byte>& bytes, std::uint64_t value, int size) {
  for (int place = 0; place < size; ++place) bytes.push_back(static_cast<std::byte>(value >> (8 * place)));
}

std::vector<std::byte> make_header(const Flavour& flavour, std::uint64_t first_directory) {
  std::vector<std::byte> bytes;
  put(bytes, TIFF_LITTLEENDIAN, 2);
  put(bytes, flavour.word == big.word ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
  if (flavour.word == big.word) put(bytes, big.word, 4);
  put(bytes, first_directory, flavour.word);
  return bytes;
}

// ImageJ's origin is the pixel at which the coordinates are 0, and its calibration function 0 is a straight
// line.
std::string imagej_lines(const VolumeFacts& facts) {
  std::string text;
  if (facts.voxel_angstroms > 0) text += fmt::format("unit=micron\nspacing={:.9g}\n", facts.voxel_um());
  if (facts.origin != std::array{0, 0, 0}) {
    text += fmt::format("xorigin={}\nyorigin={}\nzorigin={}\n", -facts.origin[2], -facts.origin[1],
                        -facts.origin[0]);
  }
  if (facts.scale)
    text +=
        fmt::format("cf=0\nc0={:.9g}\nc1={:.9g}\nvunit=value\n", facts.scale->offset, facts.scale->factor);
  for (const auto& [name, value] : facts.numbers()) text += fmt::format("{}={:.9g}\n", name, value);
  for (std::size_t i = 0; i < facts.notes.size(); ++i)
    text += fmt::format("note{}={}\n", i + 1, facts.notes[i]);
  return text;
}

// The tags that state the facts. Their long values are added to `trailer`, which starts at `offset`.
std::vector<Tag> fact_tags(const Flavour& flavour, Shape shape, const VolumeFacts& facts,
                           std::uint64_t offset, std::vector<std::byte>& trailer) {
  const std::string lines = imagej_lines(facts);
  if (lines.empty()) return {};
  const std::string description =
      fmt::format("ImageJ=1.11a\nimages={0}\nslices={0}\n{1}", shape.images, lines);
  std::vector<Tag> tags{{TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, offset, description.size() + 1}};
  for (const char letter : description) put(trailer, letter, 1);
  put(trailer, 0, description.size() % 2 == 0 ? 2 : 1);  // What follows must start at an even offset.
  if (facts.voxel_angstroms <= 0) return tags;
  // Pixels in a micrometre, as two numbers of 32 bits.
  const double um = facts.voxel_um();
  const double scale = 1e9 / std::max(um, 1.0);
  std::uint64_t ratio = std::llround(scale) | std::llround(scale * um) << 32;
  if (flavour.word < big.word) put(trailer, std::exchange(ratio, offset + trailer.size()), big.word);
  tags.push_back({TIFFTAG_XRESOLUTION, TIFF_RATIONAL, ratio});
  tags.push_back({TIFFTAG_YRESOLUTION, TIFF_RATIONAL, ratio});
  tags.push_back({TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, RESUNIT_NONE});
  return tags;
}

std::vector<Tag> page_tags(const Flavour& flavour, Shape shape, const VolumeFacts& facts, int page) {
  const std::uint64_t page_bytes = shape.image_pixels() * facts.voxel_bytes();
  const std::uint64_t sample_format = facts.scale ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP;
  return {{TIFFTAG_IMAGEWIDTH, TIFF_LONG, static_cast<std::uint64_t>(shape.columns)},
          {TIFFTAG_IMAGELENGTH, TIFF_LONG, static_cast<std::uint64_t>(shape.rows)},
          {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 8 * facts.voxel_bytes()},
          {TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE},
          {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK},
          {TIFFTAG_STRIPOFFSETS, flavour.word_type, flavour.header + page * page_bytes},
          {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1},
          {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, static_cast<std::uint64_t>(shape.rows)},
          {TIFFTAG_STRIPBYTECOUNTS, flavour.word_type, page_bytes},
          {TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, sample_format}};
}

Envelope make_envelope(const Flavour& flavour, Shape shape, const VolumeFacts& facts) {
  const std::uint64_t trailer_offset = flavour.header + shape.pixels() * facts.voxel_bytes();
  std::vector<std::byte> trailer;
  const std::vector<Tag> of_facts = fact_tags(flavour, shape, facts, trailer_offset, trailer);
  const std::uint64_t first_directory = trailer_offset + trailer.size();
  for (int page = 0; page < shape.images; ++page) {
    std::vector<Tag> tags = page_tags(flavour, shape, facts, page);
    if (page == 0) std::ranges::copy(of_facts, std::back_inserter(tags));
    std::ranges::sort(tags, {}, &Tag::id);  // TIFF demands it.
    put(trailer, tags.size(), flavour.tag_count);
    for (const Tag& tag : tags) {
      put(trailer, tag.id, 2);
      put(trailer, tag.type, 2);
      put(trailer, tag.count, flavour.word);
      put(trailer, tag.value, flavour.word);
    }
    const std::uint64_t next_directory = trailer_offset + trailer.size() + flavour.word;
    put(trailer, page + 1 < shape.images ? next_directory : 0, flavour.word);
  }
  return {make_header(flavour, first_directory), trailer};
}

}  // namespace

Envelope tiff_envelope(Shape shape, const VolumeFacts& facts) {
  Envelope envelope = make_envelope(classic, shape, facts);
  const std::uint64_t size =
      envelope.header.size() + shape.pixels() * facts.voxel_bytes() + envelope.trailer.size();
  return size <= std::numeric_limits<std::uint32_t>::max() ? envelope : make_envelope(big, shape, facts);
}

}  // namespace traygrid
