#include "kernels/formats/preview.hpp"

#include <doctest/doctest.h>
#include <png.h>

#include <numeric>

namespace traygrid {
namespace {

std::vector<png_byte> decode(const std::vector<std::byte>& png, unsigned columns) {
  png_image image{.version = PNG_IMAGE_VERSION};
  REQUIRE(png_image_begin_read_from_memory(&image, png.data(), png.size()) != 0);
  CHECK(image.width == columns);
  std::vector<png_byte> grey(static_cast<std::size_t>(image.width) * image.height);
  REQUIRE(png_image_finish_read(&image, nullptr, grey.data(), 0, nullptr) != 0);
  return grey;
}

TEST_CASE("one extreme pixel does not spoil the contrast") {
  std::vector<float> pixels(10'000);
  std::iota(pixels.begin(), pixels.end(), 0.0F);
  pixels[1] = 1e12F;
  const std::vector<png_byte> grey = decode(preview_png(pixels, 200), 200);
  CHECK(grey.front() == 0);
  CHECK(grey[5000] == doctest::Approx(127).epsilon(0.02));
  CHECK(grey.back() == 255);
}

TEST_CASE("a blank picture is black") {
  CHECK(decode(preview_png(std::vector<float>(4, 3), 2), 2) == std::vector<png_byte>(4, 0));
}

TEST_CASE("resizing averages down and repeats up") {
  CHECK(resize_picture(std::vector<float>{1, 3, 5, 7}, 4, 2, 2) == std::vector<float>{2, 6, 2, 6});
}

}  // namespace
}  // namespace traygrid
