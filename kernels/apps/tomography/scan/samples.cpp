#include "kernels/apps/tomography/scan/samples.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::fbp {

std::vector<float> sample_rows(const ImageStack& stack, int image) {
  constexpr int most_rows = 8;
  const Shape shape = stack.shape();
  const int count = std::min(most_rows, shape.rows);
  const int block_rows = stack.block().rows;
  std::vector<float> lines;
  std::vector<float> pixels;
  Range loaded;
  for (int i = 0; i < count; ++i) {
    const int row = (2 * i + 1) * shape.rows / (2 * count);
    if (!loaded.contains(row)) {
      loaded = {row, std::min(shape.rows, row - row % block_rows + block_rows)};
      pixels = stack.read_pixels({image, image + 1}, loaded);
    }
    std::copy_n(&pixels[static_cast<std::size_t>(row - loaded.first) * shape.columns], shape.columns,
                std::back_inserter(lines));
  }
  std::ranges::replace_if(
      lines, [](float value) { return !std::isfinite(value); }, 0.0F);
  return lines;
}

}  // namespace traygrid::fbp
