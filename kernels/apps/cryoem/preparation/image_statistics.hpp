// What one square image shows of its own scale, background and faulty pixels.
#pragma once

#include <span>

namespace traygrid::cryoem {

struct Moments {
  float mean = 0;
  float deviation = 0;
  float peak = 0;  // The greatest distance of a pixel from the mean.

  static Moments of(std::span<const float> pixels);
};

// A plane fitted to the corners, which lie outside the circle that fills the box.
struct Corners {
  float mean = 0;
  float slope_x = 0;  // For each pixel.
  float slope_y = 0;
  float deviation = 0;  // From the plane.

  static Corners of(std::span<const float> image, int box);
};

// The measure of an image's scale: the noise in its corners or, where they are masked or free of noise, a
// share of the whole image's deviation.
float noise_of(const Moments& moments, const Corners& corners);

// Replaces pixels that stand far out from both the image and their neighbours, and returns their number.
// `moments` are the image's, before and after.
int remove_outliers(std::span<float> image, int box, Moments& moments);

// Subtracts the plane, and then multiplies by `gain`.
void level(std::span<float> image, int box, const Corners& plane, float gain = 1);

// Whether a map or an image without much noise is dark on a lighter background, which is its median.
bool is_dark(std::span<const float> values);

}  // namespace traygrid::cryoem
