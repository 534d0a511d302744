#include "kernels/formats/binning.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace traygrid {
namespace {

class Binned final : public ImageStack {
 public:
  Binned(std::shared_ptr<const ImageStack> stack, Binning binning)
      : stack_(std::move(stack)), binning_(binning) {}

  Shape shape() const override {
    const Shape whole = stack_->shape();
    return {whole.images, whole.rows / binning_.rows, whole.columns / binning_.columns};
  }
  Block block() const override {
    return {stack_->block().images, 1 + (stack_->block().rows - 1) / binning_.rows};
  }
  bool locate(Range images, Range rows, std::vector<FileExtent>& extents) const override {
    return stack_->locate(images, unbinned(rows), extents);
  }

  // A block's images at a time, so that few unbinned ones are ever held.
  void read(Range images, Range rows, std::span<float> pixels) const override {
    const std::size_t columns = shape().columns;
    const std::size_t band_pixels = static_cast<std::size_t>(binning_.rows) * stack_->shape().columns;
    for (const Range part : split(images, stack_->block().images)) {
      const std::vector<float> fine = stack_->read_pixels(part, unbinned(rows));
      for (std::size_t start = 0; start < fine.size(); start += band_pixels) {
        average(std::span(fine).subspan(start, band_pixels), pixels.first(columns));
        pixels = pixels.subspan(columns);
      }
    }
  }

 private:
  Range unbinned(Range rows) const { return {rows.first * binning_.rows, rows.end * binning_.rows}; }

  void average(std::span<const float> band, std::span<float> line) const {
    std::ranges::fill(line, 0.0F);
    for (std::size_t start = 0; start < band.size(); start += band.size() / binning_.rows) {
      const float* fine = &band[start];
      for (float& sum : line) {
        for (int i = 0; i < binning_.columns; ++i) sum += *fine++;
      }
    }
    for (float& sum : line) sum /= static_cast<float>(binning_.rows * binning_.columns);
  }

  std::shared_ptr<const ImageStack> stack_;
  Binning binning_;
};

}  // namespace

std::shared_ptr<const ImageStack> bin_images(std::shared_ptr<const ImageStack> stack, Binning binning) {
  if (binning.rows == 1 && binning.columns == 1) return stack;
  return std::make_shared<Binned>(std::move(stack), binning);
}

}  // namespace traygrid
