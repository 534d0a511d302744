#include "kernels/formats/raw_stack.hpp"

#include <cstddef>

namespace traygrid {
namespace {

class RawStack final : public ImageStack {
 public:
  RawStack(const Files& files, const std::string& name, std::uint64_t offset, Shape shape, SampleType type)
      : name_(name), source_(files.open(name)), offset_(offset), shape_(shape), type_(type) {}

  Shape shape() const override { return shape_; }
  Block block() const override { return {}; }

  void read(Range images, Range rows, std::span<float> pixels) const override {
    if (rows.size() == shape_.rows) return read_samples(type_, *source_, offset_of(images.first, 0), pixels);
    const std::size_t count = Shape{1, rows.size(), shape_.columns}.pixels();
    for (int image = images.first; image < images.end; ++image) {
      read_samples(type_, *source_, offset_of(image, rows.first),
                   pixels.subspan((image - images.first) * count, count));
    }
  }

  bool locate(Range images, Range rows, std::vector<FileExtent>& extents) const override {
    const std::uint64_t bytes = Shape{1, rows.size(), shape_.columns}.pixels() * type_.bytes;
    for (int image = images.first; image < images.end; ++image)
      add_extent(extents, name_, offset_of(image, rows.first), bytes);
    return true;
  }

 private:
  std::uint64_t offset_of(int image, int row) const {
    return offset_ + (image * shape_.image_pixels() + Shape{1, row, shape_.columns}.pixels()) * type_.bytes;
  }

  std::string name_;
  std::unique_ptr<Source> source_;
  std::uint64_t offset_;
  Shape shape_;
  SampleType type_;
};

}  // namespace

std::shared_ptr<const ImageStack> open_raw_stack(const Files& files, const std::string& name,
                                                 std::uint64_t offset, Shape shape, SampleType type) {
  return std::make_shared<RawStack>(files, name, offset, shape, type);
}

}  // namespace traygrid
