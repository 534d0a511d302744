// The kernels of algebra.hpp. Stacks are [image][row][column], and rays.hpp gives the projector's formula.
//
// Each sum is written as cpu_loops.cpp has it, product by product, so that both round alike.
//
// A thread takes one value of an image, and GROUP_Y says of which. In a projection it takes that value of up
// to `sharing_slices` images.

typedef struct {
  int64 first_pixel;
  int64 first_bin;
  int ray_step;
  int line_step;
  int column_step;
  int row_step;
  int is_steep;
  float length;
  float slope;
  float shortfall;
} ViewSteps;

typedef struct {
  int row;
  int column;
} Place;

// The thread's place in an image, where each group takes a tile. It may lie outside.
FUNCTION Place place_in_tiles(int group, int thread, int threads, int columns) {
  const int width = min((int)tile_width, threads);
  const int across = (columns + width - 1) / width;
  const Place place = {group / across * (threads / width) + thread / width,
                       group % across * width + thread % width};
  return place;
}

FUNCTION float fraction_of(int64 position) { return (float)(int)(position & (position_unit - 1)); }

// Adds the values on both sides of `position`, from the same line of `count` images.
FUNCTION void add_samples(float* sums, int count, GLOBAL const float* line, int length, int64 image_pixels,
                          int64 position, float left, float right) {
  const int place = (int)(position >> position_bits);
  if (place < -1 || place >= length) return;
  UNROLL for (int image = 0; image < sharing_slices; ++image) {
    const float before = image < count && place >= 0 ? line[image * image_pixels + place] : 0.0f;
    const float after = image < count && place + 1 < length ? line[image * image_pixels + place + 1] : 0.0f;
    sums[image] += fma(right, after, left * before);
  }
}

KERNEL transpose(GLOBAL float* RESTRICT turned, GLOBAL const float* RESTRICT slices, int side) {
  const Place place = place_in_tiles(GROUP_X, THREAD, GROUP_THREADS, side);
  if (place.row >= side || place.column >= side) return;
  const int64 first_line = (int64)GROUP_Y * side;
  turned[(first_line + place.row) * side + place.column] =
      slices[(first_line + place.column) * side + place.row];
}

// `turned` holds the slices transposed, so that neighbouring rays of a steep view read neighbouring values
// too.
KERNEL project(GLOBAL float* RESTRICT sinograms, GLOBAL const float* RESTRICT slices,
               GLOBAL const float* RESTRICT turned, int images, int side,
               GLOBAL const ViewSteps* RESTRICT steps, int views, GLOBAL const float* RESTRICT gains,
               int columns) {
  const Place ray = place_in_tiles(GROUP_X, THREAD, GROUP_THREADS, columns);
  if (ray.row >= views || ray.column >= columns) return;
  const int first = GROUP_Y * sharing_slices;
  const int count = min((int)sharing_slices, images - first);
  const int64 slice_pixels = (int64)side * side;
  const ViewSteps view = steps[ray.row];
  GLOBAL const float* line = (view.is_steep ? turned : slices) + first * slice_pixels;
  int64 position = view.first_pixel + (int64)ray.column * view.ray_step;
  float sums[sharing_slices] = {0};
  for (int done = 0; done < side; ++done, line += side, position += view.line_step) {
    const float fraction = fraction_of(position);
    add_samples(sums, count, line, side, slice_pixels, position, (float)position_unit - fraction, fraction);
  }
  const float scale = view.length * (1.0f / (float)position_unit) * gains[ray.column];
  UNROLL for (int image = 0; image < sharing_slices; ++image) {
    if (image < count)
      sinograms[((int64)(first + image) * views + ray.row) * columns + ray.column] = sums[image] * scale;
  }
}

// The sinograms have been multiplied with the gains.
KERNEL back_project(GLOBAL float* RESTRICT slices, GLOBAL const float* RESTRICT sinograms, int images,
                    int side, GLOBAL const ViewSteps* RESTRICT steps, int views, int columns) {
  const Place pixel = place_in_tiles(GROUP_X, THREAD, GROUP_THREADS, side);
  if (pixel.row >= side || pixel.column >= side) return;
  const int first = GROUP_Y * sharing_slices;
  const int count = min((int)sharing_slices, images - first);
  const int64 sinogram_pixels = (int64)views * columns;
  GLOBAL const float* line = sinograms + first * sinogram_pixels;
  float sums[sharing_slices] = {0};
  for (int done = 0; done < views; ++done, line += columns) {
    const ViewSteps view = steps[done];
    const int64 position =
        view.first_bin + (int64)pixel.row * view.row_step + (int64)pixel.column * view.column_step;
    const float fraction = fraction_of(position);
    const float left = fmax(fma(-view.slope, fraction, view.length), 0.0f);
    const float right = fmax(fma(view.slope, fraction, view.shortfall), 0.0f);
    add_samples(sums, count, line, columns, sinogram_pixels, position, left, right);
  }
  UNROLL for (int image = 0; image < sharing_slices; ++image) {
    if (image < count)
      slices[((int64)(first + image) * side + pixel.row) * side + pixel.column] = sums[image];
  }
}

#define PIXEL (GROUP_X * GROUP_THREADS + THREAD)

KERNEL fill(GLOBAL float* out, int pixels, float value) {
  if (PIXEL < pixels) out[(int64)GROUP_Y * pixels + PIXEL] = value;
}

// `factors` holds a and b for each image.
KERNEL combine(GLOBAL float* out, int pixels, GLOBAL const float2* factors, GLOBAL const float* x,
               GLOBAL const float* y) {
  if (PIXEL >= pixels) return;
  const int64 i = (int64)GROUP_Y * pixels + PIXEL;
  out[i] = fma(factors[GROUP_Y].x, x[i], factors[GROUP_Y].y * y[i]);
}

KERNEL raise_values(GLOBAL float* out, int pixels, float factor, GLOBAL const float* x) {
  if (PIXEL >= pixels) return;
  const int64 i = (int64)GROUP_Y * pixels + PIXEL;
  out[i] = fmax(out[i], fma(factor, x[i], 0.0f));
}

// The weights repeat after `period` pixels.
KERNEL multiply(GLOBAL float* out, int pixels, GLOBAL const float* x, GLOBAL const float* weights,
                int period) {
  if (PIXEL >= pixels) return;
  const int64 i = (int64)GROUP_Y * pixels + PIXEL;
  out[i] = x[i] * weights[PIXEL % period];
}

KERNEL column_products(GLOBAL float* sums, int columns, int rows, GLOBAL const float* x,
                       GLOBAL const float* y) {
  if (PIXEL >= columns) return;
  int64 i = (int64)GROUP_Y * rows * columns + PIXEL;
  float sum = 0.0f;
  for (int row = 0; row < rows; ++row, i += columns) sum = fma(x[i], y[i], sum);
  sums[GROUP_Y * columns + PIXEL] = sum;
}

// `factors` holds the step and the limit for each image.
KERNEL add_gradient(GLOBAL float* across, GLOBAL float* down, int side, GLOBAL const float2* factors,
                    GLOBAL const float* x) {
  if (PIXEL >= side * side) return;
  const int64 i = (int64)GROUP_Y * side * side + PIXEL;
  const float rate = factors[GROUP_Y].x;
  const float limit = factors[GROUP_Y].y;
  const float u = fma(rate, x[PIXEL % side + 1 < side ? i + 1 : i] - x[i], across[i]);
  const float v = fma(rate, x[PIXEL / side + 1 < side ? i + side : i] - x[i], down[i]);
  const float size = sqrt(fma(u, u, v * v));
  const float share = size > limit ? limit / size : 1.0f;
  across[i] = u * share;
  down[i] = v * share;
}

KERNEL add_divergence(GLOBAL float* out, int side, GLOBAL const float* across, GLOBAL const float* down) {
  if (PIXEL >= side * side) return;
  const int64 i = (int64)GROUP_Y * side * side + PIXEL;
  const float sideways = across[i] - (PIXEL % side > 0 ? across[i - 1] : 0.0f);
  const float downward = down[i] - (PIXEL >= side ? down[i - side] : 0.0f);
  out[i] += sideways + downward;
}
