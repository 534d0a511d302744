// slices[slice][row][column] += sum over views and bins b of hat(position - b) bins[view][b][slice], where
//   position = center + (column - columns / 2) cosine - (first_row + row - columns / 2) sine,
//   hat(d) = max(0, 1 - |d|).
//
// `bins` is [view][length][bin_slices], with bin b at b modulo `length`.
// `slices` is [bin_slices][rows][columns].
//
// A group takes a square tile. For a few views at a time, it copies the window of bins under the tile to
// local memory. A thread takes 2 x 2 pixels: they lie within four bins, so each value loaded serves all four,
// and each weight serves all slices.
//
// Single precision is too coarse for a whole detector, so a window is placed in fixed point, and floats
// measure only from its first bin.

enum {
  stage_views = 8,
  thread_pixels = 4,
  thread_bins = 4,
  window_bins = 48,  // The large tile's diagonal, and thread_bins more.
  window_pitch = 50  // Puts the quads of one bin into different banks.
};

typedef struct {
  float4 quads[bin_quads][window_pitch];
  float4 line;  // Pixel (i, j) of the tile falls on bin line.x + i * line.y + j * line.z of the window.
} Window;

typedef struct {
  float4 quads[thread_pixels][bin_quads];
} Sums;

// `lanes` threads together fill the window of one view, for the tile whose first pixel is (x, y).
FUNCTION void fill_window(LOCAL Window* window, GLOBAL const float4* view, int length, int2 direction,
                          int64 center, int x, int y, int side, int lanes) {
  const float unit = 1.0f / (1 << fraction_bits);
  const int64 corner = center + (int64)x * direction.x - (int64)y * direction.y;
  const int64 lowest = corner + (side - 1) * ((int64)min(direction.x, 0) - max(direction.y, 0));
  const int first_bin = (int)(lowest >> fraction_bits);
  const int lane = THREAD % lanes;
  UNROLL for (int first = 0; first < window_bins * bin_quads; first += lanes) {
    const int bin = (first + lane) / bin_quads;
    const int quad = (first + lane) % bin_quads;
    window->quads[quad][bin] = view[((first_bin + bin) & (length - 1)) * bin_quads + quad];
  }
  if (lane == 0) {
    const float offset = unit * (float)(corner - (int64)first_bin * (1 << fraction_bits));
    window->line = make_float4(offset, unit * direction.x, -unit * direction.y, 0.0f);
  }
}

FUNCTION float4 add_scaled(float4 sum, float weight, float4 value) {
  return make_float4(sum.x + weight * value.x, sum.y + weight * value.y, sum.z + weight * value.z,
                     sum.w + weight * value.w);
}

// Adds one view to a thread's pixels, which are numbered 2 * row + column and fall on `positions` of the
// window. Pixel `lowest` falls lowest, between the thread's bins 0 and 1. Its neighbours fall up to one bin
// higher, and the opposite pixel 1 to 1.42 bins higher, so five of the sixteen weights are always zero.
FUNCTION void add_to_pixels(Sums* sums, LOCAL const Window* window, const float* positions, int lowest) {
  const int first_bin = (int)positions[lowest];
  UNROLL for (int bin = 0; bin < thread_bins; ++bin) {
    UNROLL for (int quad = 0; quad < bin_quads; ++quad) {
      const float4 value = window->quads[quad][first_bin + bin];
      UNROLL for (int pixel = 0; pixel < thread_pixels; ++pixel) {
        const bool opposite = pixel == thread_pixels - 1 - lowest;
        const bool reaches = opposite ? bin > 0 : bin < (pixel == lowest ? 2 : 3);
        const float weight = saturate(1.0f - fabs(positions[pixel] - first_bin - bin));
        if (reaches) sums->quads[pixel][quad] = add_scaled(sums->quads[pixel][quad], weight, value);
      }
    }
  }
}

// Adds one view to the 2 x 2 pixels from (i, j) of the tile.
FUNCTION void add_view(Sums* sums, LOCAL const Window* window, float i, float j) {
  const float4 line = window->line;
  const float first = line.x + i * line.y + j * line.z;
  const float positions[thread_pixels] = {first, first + line.y, first + line.z, first + line.y + line.z};
  // The whole group goes the same way, and each call compiles to just the products that it needs.
  switch (2 * (line.z < 0) + (line.y < 0)) {
    case 0: add_to_pixels(sums, window, positions, 0); break;
    case 1: add_to_pixels(sums, window, positions, 1); break;
    case 2: add_to_pixels(sums, window, positions, 2); break;
    default: add_to_pixels(sums, window, positions, 3);
  }
}

FUNCTION void store_pixel(const float4* quads, GLOBAL float* pixel, int64 slice_size, bool afresh) {
  UNROLL for (int quad = 0; quad < bin_quads; ++quad) {
    const float values[4] = {quads[quad].x, quads[quad].y, quads[quad].z, quads[quad].w};
    UNROLL for (int k = 0; k < 4; ++k) {
      GLOBAL float* target = pixel + (4 * quad + k) * slice_size;
      *target = afresh ? values[k] : *target + values[k];
    }
  }
}

// `directions` holds the cosine and sine of every view; `bins` holds only `views` of them, from `first_view`.
#define BACK_PROJECT_PARAMETERS                                                                            \
  GLOBAL float *RESTRICT slices, int columns, int first_row, int rows, GLOBAL const float4 *RESTRICT bins, \
      int length, GLOBAL const int2 *RESTRICT directions, int first_view, int views, int64 center
#define BACK_PROJECT_ARGUMENTS \
  slices, columns, first_row, rows, bins, length, directions, first_view, views, center

FUNCTION void back_project(BACK_PROJECT_PARAMETERS, LOCAL Window* windows, int side) {
  const int lanes = side * side / thread_pixels / stage_views;
  const int x = GROUP_X * side - columns / 2;
  const int y = GROUP_Y * side + first_row - columns / 2;
  // Eight threads in a row make a block of 4 x 2, which spans under eight bins: their loads share no bank.
  const int i = 2 * (THREAD % 4 + THREAD / (2 * side) * 4);
  const int j = 2 * (THREAD / 4 % (side / 2));

  Sums sums = {0};
  for (int done = 0; done < views; done += stage_views) {
    const int view = min(done + THREAD / lanes, views - 1);
    fill_window(&windows[THREAD / lanes], bins + (int64)view * length * bin_quads, length,
                directions[first_view + view], center, x, y, side, lanes);
    BARRIER();
    const int staged = min((int)stage_views, views - done);
    for (int k = 0; k < staged; ++k) add_view(&sums, &windows[k], i, j);
    BARRIER();
  }

  UNROLL for (int pixel = 0; pixel < thread_pixels; ++pixel) {
    const int column = GROUP_X * side + i + pixel % 2;
    const int row = GROUP_Y * side + j + pixel / 2;
    if (column < columns && row < rows) {
      store_pixel(sums.quads[pixel], slices + (int64)row * columns + column, (int64)rows * columns,
                  first_view == 0);
    }
  }
}

SIZED_KERNEL(large_tile_threads, 2) back_project_large_tiles(BACK_PROJECT_PARAMETERS) {
  SHARED Window windows[stage_views];
  back_project(BACK_PROJECT_ARGUMENTS, windows, large_tile_side);
}

// For devices that allow only small groups.
SIZED_KERNEL(small_tile_threads, 2) back_project_small_tiles(BACK_PROJECT_PARAMETERS) {
  SHARED Window windows[stage_views];
  back_project(BACK_PROJECT_ARGUMENTS, windows, small_tile_side);
}
