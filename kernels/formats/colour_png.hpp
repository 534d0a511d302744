// Pictures in colour, as PNG files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace traygrid {

struct ColourPicture {
  int columns = 0;
  std::vector<std::uint32_t>
      pixels;  // Rows go from the top. A pixel's bytes are red, green, blue and opacity.
};

// The file has opacities only if some pixel needs them.
std::vector<std::byte> colour_png(const ColourPicture& picture);

// Gives nothing if the bytes are no PNG, or one of more than 2²⁶ pixels.
std::optional<ColourPicture> read_colour_png(std::span<const std::byte> png);

}  // namespace traygrid
