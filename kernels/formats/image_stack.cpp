#include "kernels/formats/image_stack.hpp"

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

class Swapped final : public ImageStack {
 public:
  explicit Swapped(std::shared_ptr<const ImageStack> stack) : stack_(std::move(stack)) {}

  Shape shape() const override {
    return {stack_->shape().rows, stack_->shape().images, stack_->shape().columns};
  }
  Block block() const override { return {stack_->block().rows, stack_->block().images}; }
  bool locate(Range images, Range rows, std::vector<FileExtent>& extents) const override {
    return stack_->locate(rows, images, extents);
  }

  void read(Range images, Range rows, std::span<float> pixels) const override {
    if (rows.size() == 1) return stack_->read(rows, images, pixels);
    const std::vector<float> stored = stack_->read_pixels(rows, images);
    const std::size_t columns = shape().columns;
    for (int row = 0; row < rows.size(); ++row) {
      for (int image = 0; image < images.size(); ++image) {
        std::copy_n(&stored[(row * images.size() + image) * columns], columns,
                    &pixels[(image * rows.size() + row) * columns]);
      }
    }
  }

 private:
  std::shared_ptr<const ImageStack> stack_;
};

class Selection final : public ImageStack {
 public:
  Selection(std::shared_ptr<const ImageStack> stack, std::vector<int> indices)
      : stack_(std::move(stack)), indices_(std::move(indices)) {}

  Shape shape() const override {
    return {static_cast<int>(indices_.size()), stack_->shape().rows, stack_->shape().columns};
  }
  Block block() const override { return stack_->block(); }

  void read(Range images, Range rows, std::span<float> pixels) const override {
    for (const Range run : runs(images)) {
      const std::size_t count = Shape{run.size(), rows.size(), shape().columns}.pixels();
      stack_->read(run, rows, pixels.first(count));
      pixels = pixels.subspan(count);
    }
  }

  bool locate(Range images, Range rows, std::vector<FileExtent>& extents) const override {
    return std::ranges::all_of(runs(images), [&](Range run) { return stack_->locate(run, rows, extents); });
  }

 private:
  // These images, as runs of neighbours in the stack.
  std::vector<Range> runs(Range images) const {
    std::vector<Range> found;
    for (const int index : std::span(indices_).subspan(images.first, images.size())) {
      if (found.empty() || found.back().end != index) found.push_back({index, index});
      ++found.back().end;
    }
    return found;
  }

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

void add_extent(std::vector<FileExtent>& extents, const std::string& file, std::uint64_t offset,
                std::uint64_t size) {
  constexpr std::uint64_t bridged_bytes = 16 << 20;  // No blob fits into a smaller gap.
  FileExtent* const last = extents.empty() ? nullptr : &extents.back();
  if (last != nullptr && last->offset <= offset && offset < last->offset + last->size + bridged_bytes &&
      last->file == file) {
    last->size = std::max(last->size, offset + size - last->offset);
  } else {
    extents.push_back({file, offset, size});
  }
}

std::vector<float> ImageStack::read_pixels(Range images, Range rows) const {
  std::vector<float> pixels(Shape{images.size(), rows.size(), shape().columns}.pixels());
  read(images, rows, pixels);
  return pixels;
}

std::shared_ptr<const ImageStack> swap_images_and_rows(std::shared_ptr<const ImageStack> stack) {
  return std::make_shared<Swapped>(std::move(stack));
}

std::shared_ptr<const ImageStack> select_images(std::shared_ptr<const ImageStack> stack,
                                                std::vector<int> indices) {
  return std::make_shared<Selection>(std::move(stack), std::move(indices));
}

}  // namespace traygrid
