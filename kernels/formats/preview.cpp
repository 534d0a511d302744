#include "kernels/formats/preview.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <string_view>

#include "common/base/error.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid {
namespace {

constexpr double black_quantile = 0.005;
constexpr double white_quantile = 0.999;
constexpr int glyph_lines = 5;
constexpr int glyph_pitch = 4;  // In dots.
constexpr int dot_side = 4;     // In pixels.

// Which of `size` pixels the one at `index` of `new_size` covers.
Range covered(std::int64_t index, std::int64_t new_size, std::int64_t size) {
  const auto first = static_cast<int>(index * size / new_size);
  return {first, std::max(first + 1, static_cast<int>((index + 1) * size / new_size))};
}

std::vector<png_byte> to_grey(std::span<const float> pixels) {
  std::vector<float> shuffled(pixels.begin(), pixels.end());
  const auto quantile = [&](double share) -> double {
    const auto place =
        shuffled.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(shuffled.size() - 1));
    std::ranges::nth_element(shuffled, place);
    return *place;
  };
  const double black = quantile(black_quantile);
  double white = quantile(white_quantile);
  if (white <= black) white = quantile(1);
  const double scale = white > black ? 255 / (white - black) : 0;
  std::vector<png_byte> grey(pixels.size());
  std::ranges::transform(pixels, grey.begin(), [&](float value) {
    return static_cast<png_byte>(std::lround(std::clamp((value - black) * scale, 0.0, 255.0)));
  });
  return grey;
}

// Glyphs have five lines of three dots, and each octal digit is a line. Around them all is dark.
bool is_lit(std::string_view text, int line, int dot) {
  constexpr std::string_view letters = "0123456789.-";
  constexpr std::array glyphs{075557, 026227, 071747, 071717, 055711, 074717,
                              074757, 071111, 075757, 075717, 000002, 000700};
  const std::size_t index = dot / glyph_pitch;
  const std::size_t letter = index < text.size() ? letters.find(text[index]) : std::string_view::npos;
  if (letter == std::string_view::npos || line < 1 || line > glyph_lines || dot % glyph_pitch == 0)
    return false;
  return (glyphs[letter] >> (3 * (glyph_lines - line) + 3 - dot % glyph_pitch) & 1) != 0;
}

void draw(const Label& label, std::span<png_byte> grey, int columns) {
  const int width = (static_cast<int>(label.text.size()) * glyph_pitch + 1) * dot_side;
  const int rows = static_cast<int>(grey.size() / columns);
  for (int down = 0; down < std::min((glyph_lines + 2) * dot_side, rows - label.row); ++down) {
    for (int across = 0; across < std::min(width, columns - label.column); ++across) {
      grey[static_cast<std::size_t>(label.row + down) * columns + label.column + across] =
          is_lit(label.text, down / dot_side, across / dot_side) ? 255 : 0;
    }
  }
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

std::vector<std::byte> preview_png(std::span<const float> pixels, int columns,
                                   std::span<const Label> labels) {
  std::vector<png_byte> grey = to_grey(pixels);
  for (const Label& label : labels) draw(label, grey, columns);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(columns),
                  .height = static_cast<png_uint_32>(pixels.size() / columns),
                  .format = PNG_FORMAT_GRAY,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> png(size);
  if (png_image_write_to_memory(&image, png.data(), &size, 0, grey.data(), 0, nullptr) == 0) {
    throw unavailable("cannot encode the preview: {}", image.message);
  }
  png.resize(size);
  return png;
}

}  // namespace traygrid
