// Pictures for a first look at a result.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace traygrid {

// `pixels`, in rows of `columns`, at another size: averaged where it shrinks, repeated where it grows.
std::vector<float> resize_picture(std::span<const float> pixels, int columns, int new_columns, int new_rows);

// A number to be written on a picture, with its top left corner at this pixel.
struct Label {
  int row = 0;
  int column = 0;
  std::string text;  // Digits, points and minus signs.
};

// An 8-bit grey PNG of finite `pixels`, with a contrast that a few extreme values cannot spoil.
std::vector<std::byte> preview_png(std::span<const float> pixels, int columns,
                                   std::span<const Label> labels = {});

}  // namespace traygrid
