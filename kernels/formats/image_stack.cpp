#include "kernels/formats/image_stack.hpp"

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

class RowsAsImages final : public ImageStack {
 public:
  explicit RowsAsImages(std::shared_ptr<const ImageStack> image) : image_(std::move(image)) {}

  Shape shape() const override { return {image_->shape().rows, 1, image_->shape().columns}; }
  Block block() const override { return {.images = image_->block().rows}; }
  void read(Range images, Range /*rows*/, std::span<float> pixels) const override {
    image_->read({0, 1}, images, pixels);
  }

 private:
  std::shared_ptr<const ImageStack> image_;
};

class Selection final : public ImageStack {
 public:
  Selection(std::shared_ptr<const ImageStack> stack, std::vector<int> indices)
      : stack_(std::move(stack)), indices_(std::move(indices)) {}

  Shape shape() const override {
    return {static_cast<int>(indices_.size()), stack_->shape().rows, stack_->shape().columns};
  }
  Block block() const override { return stack_->block(); }

  // Reads each run of neighbouring images in one go.
  void read(Range images, Range rows, std::span<float> pixels) const override {
    const std::size_t image_pixels = static_cast<std::size_t>(rows.size()) * shape().columns;
    for (int first = images.first, end = 0; first < images.end; first = end) {
      end = first + 1;
      while (end < images.end && indices_[end] == indices_[end - 1] + 1) ++end;
      stack_->read({indices_[first], indices_[end - 1] + 1}, rows,
                   pixels.subspan((first - images.first) * image_pixels, (end - first) * image_pixels));
    }
  }

 private:
  std::shared_ptr<const ImageStack> stack_;
  std::vector<int> indices_;
};

}  // namespace

Range overlap(Range one, Range other) {
  const int first = std::max(one.first, other.first);
  return {first, std::max(first, std::min(one.end, other.end))};
}

std::vector<Range> split(Range range, int length) {
  std::vector<Range> pieces;
  for (int first = range.first; first < range.end; first += length) {
    pieces.push_back({first, std::min(first + length, range.end)});
  }
  return pieces;
}

Shape checked_shape(std::int64_t images, std::int64_t rows, std::int64_t columns,
                    std::string_view file_name) {
  constexpr std::int64_t max_images = 1 << 26;
  constexpr std::int64_t max_side = 1 << 17;
  if (std::min({images, rows, columns}) < 1 || images > max_images || std::max(rows, columns) > max_side) {
    throw bad_input(
        "{} claims {} images of {} x {} pixels; the limits are 1 to {} images and 1 to {} pixels a side",
        file_name, images, columns, rows, max_images, max_side);
  }
  return {static_cast<int>(images), static_cast<int>(rows), static_cast<int>(columns)};
}

std::vector<float> ImageStack::read_pixels(Range images, Range rows) const {
  std::vector<float> pixels(Shape{images.size(), rows.size(), shape().columns}.pixels());
  read(images, rows, pixels);
  return pixels;
}

std::shared_ptr<const ImageStack> rows_as_images(std::shared_ptr<const ImageStack> image) {
  return std::make_shared<RowsAsImages>(std::move(image));
}

std::shared_ptr<const ImageStack> select_images(std::shared_ptr<const ImageStack> stack,
                                                std::vector<int> indices) {
  return std::make_shared<Selection>(std::move(stack), std::move(indices));
}

}  // namespace traygrid
