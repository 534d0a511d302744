#include "kernels/formats/preview.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid {
namespace {

constexpr double black_quantile = 0.005;
constexpr double white_quantile = 0.999;

// Which of `size` pixels the one at `index` of `new_size` covers.
Range covered(std::int64_t index, std::int64_t new_size, std::int64_t size) {
  const auto first = static_cast<int>(index * size / new_size);
  return {first, std::max(first + 1, static_cast<int>((index + 1) * size / new_size))};
}

std::vector<png_byte> to_grey(std::span<const float> pixels) {
  std::vector<float> sorted(pixels.begin(), pixels.end());
  std::ranges::sort(sorted);
  const auto quantile = [&](double share) -> double {
    return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size() - 1))];
  };
  const double black = quantile(black_quantile);
  const double white = quantile(white_quantile) > black ? quantile(white_quantile) : sorted.back();
  const double scale = white > black ? 255 / (white - black) : 0;
  std::vector<png_byte> grey(pixels.size());
  std::ranges::transform(pixels, grey.begin(), [&](float value) {
    return static_cast<png_byte>(std::lround(std::clamp((value - black) * scale, 0.0, 255.0)));
  });
  return grey;
}

}  // namespace

std::vector<float> resize_picture(std::span<const float> pixels, int columns, int new_columns, int new_rows) {
  std::vector<float> resized;
  for (int new_row = 0; new_row < new_rows; ++new_row) {
    const Range down = covered(new_row, new_rows, std::ssize(pixels) / columns);
    for (int new_column = 0; new_column < new_columns; ++new_column) {
      const Range across = covered(new_column, new_columns, columns);
      double sum = 0;
      for (int row = down.first; row < down.end; ++row) {
        const auto run =
            pixels.subspan(static_cast<std::size_t>(row) * columns + across.first, across.size());
        sum = std::accumulate(run.begin(), run.end(), sum);
      }
      resized.push_back(static_cast<float>(sum / (down.size() * across.size())));
    }
  }
  return resized;
}

std::vector<std::byte> preview_png(std::span<const float> pixels, int columns) {
  const std::vector<png_byte> grey = to_grey(pixels);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(columns),
                  .height = static_cast<png_uint_32>(pixels.size() / columns),
                  .format = PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> png(size);
  if (png_image_write_to_memory(&image, png.data(), &size, 0, grey.data(), 0, nullptr) == 0) {
    throw unavailable("cannot encode the preview: {}", image.message);
  }
  png.resize(size);
  return png;
}

}  // namespace traygrid
