// The three steps of the search over shifts and angles; engine.hpp gives their layouts. In each, neighbouring
// threads take neighbouring columns.

// product[batch][row][column] = sum over depth of left[batch][depth][row] * right[batch][depth][column]
//
// A thread sums 8 rows by two quads of columns, half a tile apart, in registers. While it multiplies one slab
// of `product_depth` steps from local memory, the next is on its way there. All places count quads of floats.
enum {
  product_depth = 8,
  row_quads = product_rows / 4,
  column_quads = product_columns / 4,
  quads_loaded = product_depth * column_quads / group_threads,
  own_rows = 8
};

FUNCTION float4 add_multiple(float4 sum, float factor, float4 value) {
  return make_float4(sum.x + factor * value.x, sum.y + factor * value.y, sum.z + factor * value.z,
                     sum.w + factor * value.w);
}

FUNCTION void add_products(float4* sums, float4 factors, float4 value) {
  sums[0] = add_multiple(sums[0], factors.x, value);
  sums[1] = add_multiple(sums[1], factors.y, value);
  sums[2] = add_multiple(sums[2], factors.z, value);
  sums[3] = add_multiple(sums[3], factors.w, value);
}

SIZED_KERNEL(group_threads, 4)
multiply(int rows, int quads, int depth, GLOBAL const float4* RESTRICT left, int64 left_start,
         int left_stride, int64 left_batch, GLOBAL const float4* RESTRICT right, int64 right_start,
         int right_stride, int64 right_batch, GLOBAL float4* RESTRICT product, int64 product_start,
         int product_stride, int64 product_batch) {
  SHARED float4 lefts[2][product_depth][row_quads];
  SHARED float4 rights[2][product_depth][column_quads];
  const float4 zero = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  const int row_tiles = (rows + product_rows - 1) / product_rows;
  const int first_row = GROUP_X % row_tiles * product_rows;
  const int first_quad = GROUP_X / row_tiles * column_quads;

  const int left_step = THREAD / row_quads;
  const int right_step = THREAD / column_quads * quads_loaded;
  const bool loads_left = left_step < product_depth && first_row + THREAD % row_quads * 4 < rows;
  const bool loads_right = first_quad + THREAD % column_quads < quads;
  left +=
      left_start + GROUP_Y * left_batch + first_row / 4 + THREAD % row_quads + (int64)left_step * left_stride;
  right += right_start + GROUP_Y * right_batch + first_quad + THREAD % column_quads +
           (int64)right_step * right_stride;

  const int own_row = THREAD / (column_quads / 2) * own_rows;
  const int own_quad = THREAD % (column_quads / 2);
  float4 near[own_rows];
  float4 far[own_rows];
  UNROLL for (int row = 0; row < own_rows; ++row) near[row] = far[row] = zero;

  for (int first = 0, slab = 0; first < depth + product_depth; first += product_depth, slab = 1 - slab) {
    const float4 next_left = loads_left && first + left_step < depth ? *left : zero;
    float4 next_right[quads_loaded];
    UNROLL for (int step = 0; step < quads_loaded; ++step) {
      next_right[step] = loads_right && first + right_step + step < depth ? right[step * right_stride] : zero;
    }
    left += product_depth * left_stride;
    right += product_depth * right_stride;

    if (first > 0 && first_row + own_row < rows) {
      UNROLL for (int step = 0; step < product_depth; ++step) {
        const float4 upper = lefts[1 - slab][step][own_row / 4];
        const float4 lower = lefts[1 - slab][step][own_row / 4 + 1];
        const float4 near_value = rights[1 - slab][step][own_quad];
        const float4 far_value = rights[1 - slab][step][own_quad + column_quads / 2];
        add_products(near, upper, near_value);
        add_products(near + 4, lower, near_value);
        add_products(far, upper, far_value);
        add_products(far + 4, lower, far_value);
      }
    }

    if (left_step < product_depth) lefts[slab][left_step][THREAD % row_quads] = next_left;
    UNROLL for (int step = 0; step < quads_loaded; ++step) {
      rights[slab][right_step + step][THREAD % column_quads] = next_right[step];
    }
    BARRIER();
  }

  const int quad = first_quad + own_quad;
  product += product_start + GROUP_Y * product_batch + (int64)(first_row + own_row) * product_stride + quad;
  UNROLL for (int row = 0; row < own_rows; ++row) {
    const bool exists = first_row + own_row + row < rows;
    if (exists && quad < quads) product[row * product_stride] = near[row];
    if (exists && quad + column_quads / 2 < quads)
      product[row * product_stride + column_quads / 2] = far[row];
  }
}

// A row of groups takes one j.
SIZED_KERNEL(group_threads, 8)
fold_rings(GLOBAL const float4* RESTRICT samples, int padded_points, GLOBAL const float* RESTRICT phases,
           int rings, int quarter, int shifts, int padded_shifts, int images, int columns,
           GLOBAL float* RESTRICT folded) {
  const int column = GROUP_X * group_threads + THREAD;
  if (column >= images * shifts) return;
  const int64 class_step = (int64)quarter * rings * columns;
  for (int pair = GROUP_Y * rings; pair < (GROUP_Y + 1) * rings; ++pair) {
    const float4 both = samples[(int64)(column / shifts) * (padded_points / 2) + pair];
    GLOBAL const float* phase = phases + (int64)4 * pair * padded_shifts + column % shifts;
    const float real_above = both.x * phase[0] + both.y * phase[padded_shifts];
    const float imaginary_above = both.y * phase[0] - both.x * phase[padded_shifts];
    const float real_below = both.z * phase[2 * padded_shifts] + both.w * phase[3 * padded_shifts];
    const float imaginary_below = both.w * phase[2 * padded_shifts] - both.z * phase[3 * padded_shifts];
    const int64 place = (int64)pair * columns + column;
    folded[place] = real_above + real_below;
    folded[place + class_step] = real_above - real_below;
    folded[place + 2 * class_step] = imaginary_above + imaginary_below;
    folded[place + 3 * class_step] = imaginary_above - imaginary_below;
  }
}

// A peak is a height and a place.
FUNCTION float2 higher(float2 peak, float even, float odd, int place) {
  const float height = even + fabs(odd);
  return height > peak.x ? make_float2(height, (float)(odd < 0.0f ? place + 2 : place)) : peak;
}

// A row of groups takes one reference.
SIZED_KERNEL(group_threads, 8)
find_column_peaks(GLOBAL const float* RESTRICT parts, int quarter, int references, int columns,
                  GLOBAL float2* RESTRICT peaks) {
  const int column = GROUP_X * group_threads + THREAD;
  if (column >= columns) return;
  const int64 angle_step = (int64)references * columns;
  const int64 class_step = angle_step * quarter;
  const int64 own = (int64)GROUP_Y * columns + column;
  float2 peak = make_float2(-3e38f, 0.0f);
  for (int j = 0; j < quarter; ++j) {
    GLOBAL const float* part = parts + own + j * angle_step;
    peak = higher(peak, part[0] + part[class_step], part[2 * class_step] + part[3 * class_step], 4 * j);
    peak = higher(peak, part[0] - part[class_step], part[2 * class_step] - part[3 * class_step], 4 * j + 1);
  }
  peaks[own] = peak;
}

SIZED_KERNEL(group_threads, 8)
find_image_peaks(GLOBAL const float2* RESTRICT column_peaks, int quarter, int shifts, int images, int columns,
                 GLOBAL float2* RESTRICT peaks) {
  const int image = GROUP_X * group_threads + THREAD;
  if (image >= images) return;
  GLOBAL const float2* own = column_peaks + (int64)GROUP_Y * columns + image * shifts;
  int best = 0;
  for (int shift = 1; shift < shifts; ++shift) best = own[shift].x > own[best].x ? shift : best;
  peaks[(int64)GROUP_Y * images + image] =
      make_float2(own[best].x, own[best].y + (float)(best * quarter * 4));
}
