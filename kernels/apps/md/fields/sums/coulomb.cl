// values[layer][plane][row][column] += Σ weight / r, over the terms with r² > contact_squared.
//
// A thread takes a run of columns, which share the distance across the row. That leaves five operations for
// a term at a point. Where reciprocal square roots are eight times as slow as the rest, they set the pace.
//
// The groups of one GROUP_Y take every `layers`th batch of terms, and have a layer of the values to
// themselves.

#ifdef __CUDACC__
// rsqrtf would spend three more instructions on subnormal numbers.
FUNCTION float native_rsqrt(float x) {
  float root;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}
#endif

// The run's first point is at (plane, row, column).
FUNCTION void add_charge(float* sums, float4 charge, float plane, float row, float column,
                         float contact_squared) {
  const float across = (plane - charge.x) * (plane - charge.x) + (row - charge.y) * (row - charge.y);
  const float start = column - charge.z;
  UNROLL for (int i = 0; i < thread_columns; ++i) {
    const float along = start + i;
    const float squared = along * along + across;
    const float inverse = native_rsqrt(squared);
    if (squared > contact_squared) sums[i] += charge.w * inverse;
  }
}

SIZED_KERNEL(sum_threads, 8)
coulomb(GLOBAL const float4* RESTRICT terms, int first_term, int end_term, GLOBAL float* RESTRICT values,
        int layers, int first_plane, int first_row, int first_column, int planes, int rows, int columns,
        float contact_squared) {
  SHARED float4 charges[sum_threads];
  const int runs = (columns + thread_columns - 1) / thread_columns;
  const int run = GROUP_X * sum_threads + THREAD;
  const int plane = run / runs / rows;
  const int row = run / runs % rows;
  const int column = run % runs * thread_columns;

  float totals[thread_columns] = {0};
  for (int first = first_term + GROUP_Y * sum_threads; first < end_term; first += layers * sum_threads) {
    const int count = min(sum_threads, end_term - first);
    BARRIER();
    if (THREAD < count) charges[THREAD] = terms[2 * (first + THREAD)];
    BARRIER();
    float sums[thread_columns] = {0};
    for (int term = 0; term < count; ++term)
      add_charge(sums, charges[term], first_plane + plane, first_row + row, first_column + column,
                 contact_squared);
    UNROLL for (int i = 0; i < thread_columns; ++i) totals[i] += sums[i];
  }

  GLOBAL float* own = values + ((GROUP_Y * planes + plane) * rows + row) * columns + column;
  UNROLL for (int i = 0; i < thread_columns; ++i) {
    if (plane < planes && column + i < columns) own[i] = totals[i] + (first_term > 0 ? own[i] : 0);
  }
}
