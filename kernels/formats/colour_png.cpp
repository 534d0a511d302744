#include "kernels/formats/colour_png.hpp"

#include <png.h>

#include <algorithm>
#include <cstring>

#include "common/base/error.hpp"

namespace traygrid {

std::vector<std::byte> colour_png(const ColourPicture& picture) {
  const bool is_opaque =
      std::ranges::all_of(picture.pixels, [](std::uint32_t pixel) { return pixel >> 24 == 0xff; });
  std::vector<std::byte> colours(is_opaque ? 3 * picture.pixels.size() : 0);
  for (std::size_t i = 0; i < colours.size() / 3; ++i) std::memcpy(&colours[3 * i], &picture.pixels[i], 3);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.columns),
                  .height = static_cast<png_uint_32>(picture.pixels.size() / picture.columns),
                  .format = is_opaque ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> png(size);
  const void* values = is_opaque ? static_cast<const void*>(colours.data()) : picture.pixels.data();
  if (png_image_write_to_memory(&image, png.data(), &size, 0, values, 0, nullptr) == 0)
    throw unavailable("cannot encode the picture: {}", image.message);
  png.resize(size);
  return png;
}

std::optional<ColourPicture> read_colour_png(std::span<const std::byte> png) {
  constexpr std::size_t most_pixels = 1 << 26;
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_memory(&image, png.data(), png.size()) == 0) return std::nullopt;
  const std::size_t pixels = static_cast<std::size_t>(image.width) * image.height;
  if (pixels > most_pixels) {
    png_image_free(&image);
    return std::nullopt;
  }
  ColourPicture picture{static_cast<int>(image.width), std::vector<std::uint32_t>(pixels)};
  image.format = PNG_FORMAT_RGBA;
  if (png_image_finish_read(&image, nullptr, picture.pixels.data(), 0, nullptr) == 0) return std::nullopt;
  return picture;
}

}  // namespace traygrid
