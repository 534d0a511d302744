#include "kernels/formats/envelope.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "kernels/formats/hdf5.hpp"
#include "kernels/formats/mrc.hpp"
#include "kernels/formats/tiff.hpp"

namespace traygrid {
namespace {

// A volume of any size that takes no memory: each voxel holds its section's number.
class ImaginaryVolume final : public Source {
 public:
  ImaginaryVolume(Shape shape, Envelope envelope) : shape_(shape), envelope_(std::move(envelope)) {}

  std::uint64_t size() const override { return voxels_end() + envelope_.trailer.size(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    for (std::byte& byte : bytes) byte = at(offset++);
  }

 private:
  std::uint64_t voxels_end() const { return envelope_.header.size() + shape_.pixels() * sizeof(float); }

  std::byte at(std::uint64_t offset) const {
    if (offset < envelope_.header.size()) return envelope_.header[offset];
    if (offset >= voxels_end()) return envelope_.trailer.at(offset - voxels_end());
    offset -= envelope_.header.size();
    const std::uint64_t section = offset / sizeof(float) / shape_.image_pixels();
    const auto value = static_cast<float>(section);
    return std::as_bytes(std::span(&value, 1))[offset % sizeof(float)];
  }

  Shape shape_;
  Envelope envelope_;
};

// Every name is that volume.
class ImaginaryFiles final : public Files {
 public:
  ImaginaryFiles(Shape shape, Envelope envelope) : volume_(shape, std::move(envelope)) {}

  bool is_file(const std::string& /*name*/) const override { return true; }
  bool is_folder(const std::string& /*name*/) const override { return false; }
  std::vector<std::string> list(const std::string& /*folder*/) const override { return {}; }
  std::unique_ptr<Source> open(const std::string& /*name*/) const override {
    return std::make_unique<ImaginaryVolume>(volume_);
  }

 private:
  ImaginaryVolume volume_;
};

void check_volume(const ImageStack& stack, Shape shape) {
  REQUIRE(stack.shape() == shape);
  for (const int section : {0, shape.images - 1}) {
    const auto last_row = stack.read_pixels({section, section + 1}, {shape.rows - 1, shape.rows});
    CHECK(std::ranges::count(last_row, section) == shape.columns);
  }
}

TEST_CASE("each format's reader finds the voxels between header and trailer, also past 4 GB") {
  for (const Shape shape :
       {Shape{1, 1, 1}, {3, 5, 7}, {255, 2048, 2048}, {256, 2048, 2048}, {600, 2048, 2048}}) {
    CAPTURE(shape.images);
    check_volume(*open_mrc(ImaginaryFiles(shape, mrc_envelope(shape, 1, {})), "v").stack, shape);
    check_volume(*open_tiffs(ImaginaryFiles(shape, tiff_envelope(shape)), {"v"}), shape);
    check_volume(*Hdf5File(ImaginaryFiles(shape, hdf5_envelope(shape)), "v").images("/volume"), shape);
    const VolumeFacts facts{1.5, {{"energy_kev", 25}}, {"A note"}};
    check_volume(*open_tiffs(ImaginaryFiles(shape, tiff_envelope(shape, facts)), {"v"}), shape);
    check_volume(*Hdf5File(ImaginaryFiles(shape, hdf5_envelope(shape, facts)), "v").images("/volume"), shape);
  }
}

TEST_CASE("statistics gathered in parts are those of the whole") {
  const std::vector<float> values{2, 4, 4, 4, 5, 5, 7, 9};
  Statistics statistics;
  statistics.merge(Statistics::of(std::span(values).first(3)));
  statistics.merge(Statistics::of({}));
  statistics.merge(Statistics::of(std::span(values).last(5)));
  CHECK(statistics.minimum == 2);
  CHECK(statistics.maximum == 9);
  CHECK(statistics.mean == doctest::Approx(5));
  CHECK(statistics.standard_deviation() == doctest::Approx(2));
}

}  // namespace
}  // namespace traygrid
