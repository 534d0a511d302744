// A stack of equally sized images, whatever file format holds it.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/kit/files.hpp"

namespace traygrid {

// The indices from `first` up to, but not including, `end`.
struct Range {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool contains(int index) const { return first <= index && index < end; }
  bool operator==(const Range&) const = default;
};

Range overlap(Range one, Range other);

// `range` in pieces of `length`; the last may be shorter.
std::vector<Range> split(Range range, int length);

// How many parts it takes to cover the total.
inline int divide_up(int total, int part) { return (total + part - 1) / part; }

struct Shape {
  int images = 1;
  int rows = 1;
  int columns = 1;

  std::uint64_t image_pixels() const { return static_cast<std::uint64_t>(rows) * columns; }
  std::uint64_t pixels() const { return image_pixels() * images; }
  bool operator==(const Shape&) const = default;
};

// Sizes as a file states them. Throws bad_input, naming the file, unless they are positive and within limits.
Shape checked_shape(std::int64_t images, std::int64_t rows, std::int64_t columns, std::string_view file_name);

// What must be decoded to get at one row of one image, as with a compressed chunk.
struct Block {
  int images = 1;
  int rows = 1;
};

// Lengthens the last of `extents` instead, if the new one starts in it or soon after.
void add_extent(std::vector<FileExtent>& extents, const std::string& file, std::uint64_t offset,
                std::uint64_t size);

class ImageStack {
 public:
  virtual ~ImageStack() = default;
  virtual Shape shape() const = 0;
  virtual Block block() const = 0;
  // Fills `pixels`, which is [image][row][column]. Several threads may read at once.
  virtual void read(Range images, Range rows, std::span<float> pixels) const = 0;
  // Adds extents that hold these pixels, or returns false if the format does not tell.
  virtual bool locate(Range /*images*/, Range /*rows*/, std::vector<FileExtent>& /*extents*/) const {
    return false;
  }

  std::vector<float> read_pixels(Range images, Range rows) const;
};

// A stack whose images are the rows of `stack`, and whose rows are its images.
std::shared_ptr<const ImageStack> swap_images_and_rows(std::shared_ptr<const ImageStack> stack);

// The images of `stack` at the given `indices`.
std::shared_ptr<const ImageStack> select_images(std::shared_ptr<const ImageStack> stack,
                                                std::vector<int> indices);

}  // namespace traygrid
