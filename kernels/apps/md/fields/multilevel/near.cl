// values[plane][row][column] = Σ weight erfc(3 r / cutoff) / r, over the neighbours within the cutoff.
//
// A thread takes a run of columns, and a group a square of runs side by side. All its threads go through the
// same neighbours, and each skips those that cannot reach its run. Needs coulomb.cl and neighbours.cl.

// Gives cutoff × erf(3 r / cutoff) / r, where `depth` is 1 - r² / cutoff².
FUNCTION float smooth_part(float depth) {
  const float coefficients[smooth_terms] = {SMOOTH_COEFFICIENTS};
  float sum = coefficients[0];
  UNROLL for (int i = 1; i < smooth_terms; ++i) sum = sum * depth + coefficients[i];
  return sum;
}

SIZED_KERNEL(near_threads, 8)
near_coulomb(GLOBAL const struct Boxes* boxes, GLOBAL const int* starts,
             GLOBAL const struct Neighbour* RESTRICT neighbours, GLOBAL const float* RESTRICT weights,
             GLOBAL float* RESTRICT values, int first_plane, int first_row, int first_column, int planes,
             int rows, int columns, float cutoff, float contact_squared) {
  const int runs = (columns + thread_columns - 1) / thread_columns;
  const int column = GROUP_X % runs * thread_columns;
  const int corner_row = GROUP_X / runs * near_side;
  const int corner_plane = GROUP_Y * near_side;
  const int row = corner_row + THREAD % near_side;
  const int plane = corner_plane + THREAD / near_side;

  const float4 low =
      make_float4(first_column + column, first_row + corner_row, first_plane + corner_plane, 0.0f);
  const float4 high =
      make_float4(low.x + (thread_columns - 1), low.y + (near_side - 1), low.z + (near_side - 1), 0.0f);
  const float y = first_row + row;
  const float z = first_plane + plane;
  const float cutoff_squared = cutoff * cutoff;
  const float inverse_cutoff = 1 / cutoff;
  const float inverse_squared = 1 / cutoff_squared;

  float sums[thread_columns] = {0};
  const struct Rows boxes_near = rows_near(boxes, low, high);
  for (int box_row = 0; box_row < boxes_near.count; ++box_row) {
    const struct Stretch stretch = stretch_of(boxes, starts, boxes_near, box_row);
    for (int place = stretch.begin; place < stretch.end; ++place) {
      const struct Neighbour charge = neighbours[place];
      const float across = (y - charge.y) * (y - charge.y) + (z - charge.z) * (z - charge.z);
      const float start = low.x - charge.x;
      const float gap = fmax(fmax(start, charge.x - high.x), 0.0f);
      if (gap * gap + across >= cutoff_squared) continue;
      const float weight = weights[charge.atom];
      UNROLL for (int i = 0; i < thread_columns; ++i) {
        const float along = start + i;
        const float squared = fmin(along * along + across, cutoff_squared);
        const float inverse = squared > contact_squared ? native_rsqrt(squared) : 0.0f;
        sums[i] += weight * (inverse - inverse_cutoff * smooth_part(1 - squared * inverse_squared));
      }
    }
  }

  if (plane >= planes || row >= rows) return;
  GLOBAL float* own = values + (plane * rows + row) * columns + column;
  UNROLL for (int i = 0; i < thread_columns; ++i) {
    if (column + i < columns) own[i] = sums[i];
  }
}
