// libtiff cannot describe pixels that it has not written, so the few tags are laid out here: the header, then
// every page's one strip, then every page's directory.
#include <tiff.h>

#include <array>
#include <limits>

#include "kernels/formats/envelope.hpp"

namespace traygrid {
namespace {

struct Tag {
  std::uint16_t id;
  TIFFDataType type;
  std::uint64_t value;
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

// In ascending order of id, as TIFF demands.
std::array<Tag, 10> page_tags(const Flavour& flavour, Shape shape, int page) {
  const std::uint64_t page_bytes = shape.image_pixels() * sizeof(float);
  return {{{TIFFTAG_IMAGEWIDTH, TIFF_LONG, static_cast<std::uint64_t>(shape.columns)},
           {TIFFTAG_IMAGELENGTH, TIFF_LONG, static_cast<std::uint64_t>(shape.rows)},
           {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 32},
           {TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE},
           {TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK},
           {TIFFTAG_STRIPOFFSETS, flavour.word_type, flavour.header + page * page_bytes},
           {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1},
           {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, static_cast<std::uint64_t>(shape.rows)},
           {TIFFTAG_STRIPBYTECOUNTS, flavour.word_type, page_bytes},
           {TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, SAMPLEFORMAT_IEEEFP}}};
}

Envelope make_envelope(const Flavour& flavour, Shape shape) {
  const std::uint64_t trailer_offset = flavour.header + shape.pixels() * sizeof(float);
  std::vector<std::byte> trailer;
  for (int page = 0; page < shape.images; ++page) {
    const auto tags = page_tags(flavour, shape, page);
    put(trailer, tags.size(), flavour.tag_count);
    for (const Tag& tag : tags) {
      put(trailer, tag.id, 2);
      put(trailer, tag.type, 2);
      put(trailer, 1, flavour.word);
      put(trailer, tag.value, flavour.word);
    }
    const std::uint64_t next_directory = trailer_offset + trailer.size() + flavour.word;
    put(trailer, page + 1 < shape.images ? next_directory : 0, flavour.word);
  }
  return {make_header(flavour, trailer_offset), trailer};
}

}  // namespace

Envelope tiff_envelope(Shape shape) {
  Envelope envelope = make_envelope(classic, shape);
  const std::uint64_t size =
      envelope.header.size() + shape.pixels() * sizeof(float) + envelope.trailer.size();
  return size <= std::numeric_limits<std::uint32_t>::max() ? envelope : make_envelope(big, shape);
}

}  // namespace traygrid
