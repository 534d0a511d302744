#include "kernels/formats/tiff_page.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string_view>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

constexpr std::uint64_t max_piece_bytes = 1 << 30;

SampleType sample_type(const TiffHandle& file) {
  using enum SampleType::Kind;
  const auto bits = file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto format = file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_real = format == SAMPLEFORMAT_IEEEFP;
  if (!std::has_single_bit(bits) || bits < (is_real ? 16 : 8) || bits > 64 || format > SAMPLEFORMAT_VOID) {
    throw bad_input("{} has packed or complex pixels of {} bits: save it as 16-bit or 32-bit grey",
                    file.name(), bits);
  }
  return {is_real ? real : (format == SAMPLEFORMAT_INT ? signed_integer : unsigned_integer), bits / 8U};
}

Shape stated_shape(const TiffHandle& file) {
  const int planes = file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  if (planes > 1 && file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) != PLANARCONFIG_SEPARATE) {
    throw bad_input("{} is a colour image with {} channels: save it as grey", file.name(), planes);
  }
  return checked_shape(planes, file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                       file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH), file.name());
}

void check_codec(const TiffHandle& file) {
  const auto scheme = file.tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(scheme) != 0) return;
  const TIFFCodec* codec = TIFFFindCODEC(scheme);
  throw bad_input("{} uses TIFF compression {} ({}), which cannot be read here: save it with Deflate or none",
                  file.name(), scheme, codec != nullptr ? codec->name : "unknown");
}

// What follows `key` in `text`; empty if it is not there.
std::string_view after(std::string_view text, std::string_view key) {
  const auto found = text.find(key);
  return found != std::string_view::npos ? text.substr(found + key.size()) : "";
}

// 1 if `text` starts with no number.
int leading_count(std::string_view text) {
  int count = 1;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

// From a description such as {"shape": [90, 64, 128], "truncated": true}.
int tifffile_images(std::string_view description, Shape page) {
  std::string_view sizes = after(description, R"("shape": [)");
  double pixels = 1;
  for (sizes = sizes.substr(0, sizes.find(']')); !sizes.empty(); sizes = after(sizes, ", "))
    pixels *= leading_count(sizes);
  const double images = pixels / static_cast<double>(page.image_pixels());
  return images > 1 ? static_cast<int>(std::min<double>(images, std::numeric_limits<int>::max())) : 1;
}

// How many images ImageJ or tifffile says that the page stands for, or else 1.
int described_images(const TiffHandle& file, Shape page) {
  const char* tag = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string_view description = tag != nullptr ? tag : "";
  if (after(description, R"("truncated": )").starts_with("true")) return tifffile_images(description, page);
  const bool is_only_page = TIFFCurrentDirectory(file.get()) == 0 && TIFFLastDirectory(file.get()) != 0;
  return is_only_page && description.starts_with("ImageJ=") ? leading_count(after(description, "\nimages="))
                                                            : 1;
}

}  // namespace

TiffPage::TiffPage(const TiffHandle& file)
    : file_(file),
      type_(sample_type(file)),
      shape_(stated_shape(file)),
      is_tiled_(TIFFIsTiled(file.get()) != 0),
      is_raw_(!is_tiled_ && file.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
              file.tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB) {
  check_codec(file);
  const std::uint32_t strip_rows =
      std::min<std::uint32_t>(file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape_.rows);
  const Shape piece = is_tiled_ ? checked_shape(1, file.tag<std::uint32_t>(TIFFTAG_TILELENGTH),
                                                file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH), file.name())
                                : checked_shape(1, strip_rows, shape_.columns, file.name());
  piece_rows_ = piece.rows;
  piece_columns_ = piece.columns;
  if (is_raw_) {
    type_.big_endian = TIFFIsBigEndian(file.get()) != 0;  // libtiff swaps only what it decodes.
    const int images = described_images(file, shape_);
    is_run_ = images > shape_.images;
    if (is_run_) shape_ = checked_shape(images, shape_.rows, shape_.columns, file.name());
  } else if (piece_rows_ * row_bytes() > max_piece_bytes) {
    throw bad_input("{} has strips or tiles of over 1 GB: save it uncompressed", file.name());
  }
}

void TiffPage::check_complete() const {
  const std::uint64_t size = file_.source().size();
  const auto require_within = [&](std::uint64_t offset, std::uint64_t bytes) {
    if (offset <= size && bytes <= size - offset && bytes > 0) return;
    throw bad_input("{} is truncated: it has {} bytes, and pixels at byte {} are missing; copy it again",
                    file_.name(), size, std::max(offset, size));
  };
  if (!is_raw_) {
    const std::uint32_t pieces = is_tiled_ ? TIFFNumberOfTiles(file_.get()) : TIFFNumberOfStrips(file_.get());
    for (std::uint32_t piece = 0; piece < pieces; ++piece) {
      require_within(TIFFGetStrileOffset(file_.get(), piece), TIFFGetStrileByteCount(file_.get(), piece));
    }
    return;
  }
  for (int image = 0; image < shape_.images; ++image) {
    for (const Range strip : split({0, shape_.rows}, piece_rows_)) {
      require_within(raw_offset(image, strip.first), strip.size() * row_bytes());
    }
  }
}

void TiffPage::read(int image, Range rows, std::span<float> pixels) const {
  const std::size_t columns = shape_.columns;
  std::vector<std::byte> decoded;
  for (int top = rows.first - rows.first % piece_rows_; top < rows.end; top += piece_rows_) {
    const Range part = overlap(rows, {top, top + piece_rows_});
    const std::span target = pixels.subspan((part.first - rows.first) * columns, part.size() * columns);
    if (is_raw_) {
      read_samples(type_, file_.source(), raw_offset(image, part.first), target);
      continue;
    }
    for (const Range across : split({0, shape_.columns}, piece_columns_)) {
      decode_piece(image, top, across.first, decoded);
      for (int row = 0; row < part.size(); ++row) {
        decode_samples(type_, std::span(decoded).subspan((part.first - top + row) * row_bytes()),
                       target.subspan(row * columns + across.first, across.size()));
      }
    }
  }
}

std::uint64_t TiffPage::raw_offset(int image, int row) const {
  const std::uint32_t strip = TIFFComputeStrip(file_.get(), row, is_run_ ? 0 : image);
  const std::uint64_t skipped = is_run_ ? image * shape_.image_pixels() * type_.bytes : 0;
  return TIFFGetStrileOffset(file_.get(), strip) + skipped + (row % piece_rows_) * row_bytes();
}

void TiffPage::decode_piece(int image, int top, int left, std::vector<std::byte>& bytes) const {
  TIFF* const tiff = file_.get();
  bytes.resize(piece_rows_ * row_bytes());
  const auto size = static_cast<tmsize_t>(bytes.size());
  const tmsize_t decoded =
      is_tiled_ ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, image), bytes.data(), size)
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, image), bytes.data(), size);
  file_.require(decoded > 0);
}

}  // namespace traygrid
