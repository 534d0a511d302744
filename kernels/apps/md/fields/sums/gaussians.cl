// values[layer][plane][row][column] += Σ weight f(plane) f(row) f(column), with f = u^power exp(-u²).
//
// A group takes a brick of points. Each thread looks at one term, and tabulates its three factors if it
// reaches the brick. Then a term costs one multiply-add at a point. Layers are as in coulomb.cl.

FUNCTION float gaussian_factor(float offset, float scale, float power) {
  const float u = offset * scale;
  float factor = exp(-u * u);
  for (int i = 0; i < (int)power; ++i) factor *= u;
  return factor;
}

// The square of the distance from a term to the nearest of `count` points, the first of which is at `offset`.
FUNCTION float squared_gap(float offset, int count, float scale) {
  const float gap = fmax(fmax(offset, -offset - (count - 1)), 0.0f) * scale;
  return gap * gap;
}

typedef struct {
  float4 planes[group_planes / 4];  // With the weight.
  float rows[group_rows];
  float columns[group_columns];
  int reaches;
} Factors;

// `offsets` lead from the term's center to the brick's first point; their .w is its weight.
FUNCTION void tabulate(LOCAL Factors* factors, float4 offsets, float4 powers) {
  const float scale = powers.w;
  factors->reaches = squared_gap(offsets.x, group_planes, scale) + squared_gap(offsets.y, group_rows, scale) +
                         squared_gap(offsets.z, group_columns, scale) <
                     GAUSSIAN_REACH * GAUSSIAN_REACH;
  if (!factors->reaches) return;
  LOCAL float* planes = (LOCAL float*)factors->planes;
  for (int i = 0; i < group_planes; ++i)
    planes[i] = offsets.w * gaussian_factor(offsets.x + i, scale, powers.x);
  for (int i = 0; i < group_rows; ++i) factors->rows[i] = gaussian_factor(offsets.y + i, scale, powers.y);
  for (int i = 0; i < group_columns; ++i)
    factors->columns[i] = gaussian_factor(offsets.z + i, scale, powers.z);
}

FUNCTION void add_gaussian(float* sums, LOCAL const Factors* factors) {
  const float across = factors->rows[THREAD / group_columns] * factors->columns[THREAD % group_columns];
  UNROLL for (int i = 0; i < group_planes / 4; ++i) {
    const float4 along = factors->planes[i];
    sums[4 * i] += along.x * across;
    sums[4 * i + 1] += along.y * across;
    sums[4 * i + 2] += along.z * across;
    sums[4 * i + 3] += along.w * across;
  }
}

SIZED_KERNEL(sum_threads, 4)
gaussians(GLOBAL const float4* RESTRICT terms, int first_term, int end_term, GLOBAL float* RESTRICT values,
          int layers, int first_plane, int first_row, int first_column, int planes, int rows, int columns) {
  SHARED Factors staged[sum_threads];
  const int bricks_across = (columns + group_columns - 1) / group_columns;
  const int bricks_down = (rows + group_rows - 1) / group_rows;
  const int plane = GROUP_X / bricks_across / bricks_down * group_planes;
  const int top = GROUP_X / bricks_across % bricks_down * group_rows;
  const int left = GROUP_X % bricks_across * group_columns;

  float totals[group_planes] = {0};
  for (int first = first_term + GROUP_Y * sum_threads; first < end_term; first += layers * sum_threads) {
    const int count = min(sum_threads, end_term - first);
    BARRIER();
    if (THREAD < count) {
      const float4 center = terms[2 * (first + THREAD)];
      const float4 offsets = make_float4(first_plane + plane - center.x, first_row + top - center.y,
                                         first_column + left - center.z, center.w);
      tabulate(&staged[THREAD], offsets, terms[2 * (first + THREAD) + 1]);
    }
    BARRIER();
    float sums[group_planes] = {0};
    for (int term = 0; term < count; ++term) {
      if (staged[term].reaches) add_gaussian(sums, &staged[term]);
    }
    UNROLL for (int i = 0; i < group_planes; ++i) totals[i] += sums[i];
  }

  const int row = top + THREAD / group_columns;
  const int column = left + THREAD % group_columns;
  UNROLL for (int i = 0; i < group_planes; ++i) {
    GLOBAL float* own = values + ((GROUP_Y * planes + plane + i) * rows + row) * columns + column;
    if (plane + i < planes && row < rows && column < columns) *own = totals[i] + (first_term > 0 ? *own : 0);
  }
}
