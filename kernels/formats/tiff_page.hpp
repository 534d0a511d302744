// The pixels of one page of a TIFF file.
#pragma once

#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/samples.hpp"
#include "kernels/formats/tiff_handle.hpp"

namespace traygrid {

// Valid while it stays the handle's current page.
class TiffPage {
 public:
  // Throws bad_input for what is not a grey image that libtiff can decode.
  explicit TiffPage(const TiffHandle& file);

  // Several images where the page has separate planes, as tifffile writes a stack of three or four. ImageJ
  // gives a stack of over 4 GB one page too, with the other images right behind the first, and so does
  // tifffile with `truncate=True`.
  Shape shape() const { return shape_; }
  int rows_decoded_together() const { return is_raw_ ? 1 : piece_rows_; }

  // Throws bad_input if pixels lie past the file's end.
  void check_complete() const;
  void read(int image, Range rows, std::span<float> pixels) const;

 private:
  std::uint64_t row_bytes() const { return piece_columns_ * type_.bytes; }
  std::uint64_t raw_offset(int image, int row) const;
  void decode_piece(int image, int top, int left, std::vector<std::byte>& bytes) const;

  const TiffHandle& file_;
  SampleType type_;
  Shape shape_;
  bool is_tiled_;
  bool is_raw_;          // Uncompressed strips, of which single rows can be read.
  bool is_run_ = false;  // Whether more images follow those that the page lists.
  int piece_rows_;       // A piece is a strip or a tile.
  int piece_columns_;
};

}  // namespace traygrid
