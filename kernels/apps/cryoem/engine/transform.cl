// A Fourier transform along one axis, as a product with its matrix:
//
//   to[outer][output][inner] = sum over input of matrix[input][output] * from[outer][input][inner]
//
// The matrix holds the centring, padding, cropping and taper, and any length works. For the boxes of cryo-EM
// a card multiplies about as fast as it could move the numbers through the passes of a fast transform.
// A line is one (outer, inner). Numbers are `floats` apart, and real if that is 1.
//
// The frequencies k and -k have conjugate factors, and so share their four real products. If `mirrored`, the
// matrix has the `outputs` from k = 0 up, and `to` gets the negative ones too.

enum {
  transform_depth = 8,
  transform_each = 4,
  line_threads = transform_lines / transform_each,
  padded_lines = transform_lines + 2,
  loaded_steps = transform_depth * transform_lines / group_threads
};

FUNCTION int64 start_of_line(int64 line, int count, int inner) {
  return line / inner * count * inner + line % inner;
}

FUNCTION void add_steps(float4 sums[transform_each][transform_each], LOCAL const float2* values,
                        LOCAL const float2* factors, bool has_imaginary) {
  UNROLL for (int step = 0; step < transform_depth; ++step) {
    UNROLL for (int i = 0; i < transform_each; ++i) {
      const float2 value = values[step * padded_lines + i * line_threads];
      UNROLL for (int j = 0; j < transform_each; ++j) {
        const float2 factor = factors[step * transform_outputs + j];
        sums[i][j].x += value.x * factor.x;
        sums[i][j].y += value.x * factor.y;
        if (has_imaginary) sums[i][j].z += value.y * factor.y;
        if (has_imaginary) sums[i][j].w += value.y * factor.x;
      }
    }
  }
}

SIZED_KERNEL(group_threads, 4)
transform_axis(GLOBAL const float* RESTRICT from, GLOBAL float* RESTRICT to,
               GLOBAL const float2* RESTRICT matrix, int64 lines, int inner, int inputs, int outputs,
               int mirrored, int from_floats, int to_floats) {
  SHARED float2 values[transform_depth][padded_lines];
  SHARED float2 factors[transform_depth][transform_outputs];
  const int output_tiles = (outputs + transform_outputs - 1) / transform_outputs;
  const int64 first_line = (int64)(GROUP_X / output_tiles) * transform_lines;
  const int first_output = GROUP_X % output_tiles * transform_outputs;

  // Neighbouring threads load neighbouring numbers: along the axis if that is the innermost.
  const int first_step = inner == 1 ? THREAD % 2 * loaded_steps : THREAD / transform_lines * loaded_steps;
  const int loaded_line = inner == 1 ? THREAD / 2 : THREAD % transform_lines;
  const int64 loaded_start = start_of_line(first_line + loaded_line, inputs, inner);
  const int loaded_output = first_output + THREAD % transform_outputs;
  const int own_line = THREAD % line_threads;
  const int own_output = THREAD / line_threads * transform_each;

  float4 sums[transform_each][transform_each];
  UNROLL for (int i = 0; i < transform_each; ++i) {
    UNROLL for (int j = 0; j < transform_each; ++j) sums[i][j] = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
  }
  for (int first = 0; first < inputs; first += transform_depth) {
    UNROLL for (int part = 0; part < loaded_steps; ++part) {
      const int step = first_step + part;
      const int64 place = (loaded_start + (int64)(first + step) * inner) * from_floats;
      const bool exists = first_line + loaded_line < lines && first + step < inputs;
      values[step][loaded_line] =
          make_float2(exists ? from[place] : 0.0f, exists && from_floats > 1 ? from[place + 1] : 0.0f);
    }
    UNROLL for (int part = 0; part < transform_depth * transform_outputs / group_threads; ++part) {
      const int step = THREAD / transform_outputs + part * (group_threads / transform_outputs);
      const bool exists = loaded_output < outputs && first + step < inputs;
      factors[step][THREAD % transform_outputs] =
          exists ? matrix[(first + step) * outputs + loaded_output] : make_float2(0.0f, 0.0f);
    }
    BARRIER();
    if (from_floats == 1) {
      add_steps(sums, &values[0][own_line], &factors[0][own_output], false);
    } else {
      add_steps(sums, &values[0][own_line], &factors[0][own_output], true);
    }
    BARRIER();
  }
  UNROLL for (int i = 0; i < transform_each; ++i) {
    const int64 line = first_line + own_line + i * line_threads;
    const int below = mirrored ? outputs - 1 : 0;
    const int64 start = start_of_line(line, below + outputs, inner) + (int64)below * inner;
    UNROLL for (int j = 0; j < transform_each; ++j) {
      const int output = first_output + own_output + j;
      const int64 place = start + (int64)output * inner;
      const bool exists = line < lines && output < outputs;
      const float4 sum = sums[i][j];
      if (exists && to_floats == 1) to[place] = sum.x - sum.z;
      if (exists && to_floats > 1) ((GLOBAL float2*)to)[place] = make_float2(sum.x - sum.z, sum.w + sum.y);
      if (exists && mirrored && output > 0)
        ((GLOBAL float2*)to)[2 * start - place] = make_float2(sum.x + sum.z, sum.w - sum.y);
    }
  }
}

KERNEL clear(GLOBAL float* values, int64 count) {
  const int64 index = (int64)GROUP_X * GROUP_THREADS + THREAD;
  if (index < count) values[index] = 0.0f;
}
