// Pictures for a first look at a result.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace traygrid {

// `pixels`, in rows of `columns`, at another size: averaged where it shrinks, repeated where it grows.
std::vector<float> resize_picture(std::span<const float> pixels, int columns, int new_columns, int new_rows);

// An 8-bit grey PNG of finite `pixels`, with a contrast that a few extreme values cannot spoil.
std::vector<std::byte> preview_png(std::span<const float> pixels, int columns);

}  // namespace traygrid
