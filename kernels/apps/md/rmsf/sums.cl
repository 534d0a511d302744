
// sums.hpp gives the layouts.

// A group for each chunk of atoms (x) in each frame (y).
SIZED_KERNEL(rmsf_threads, 8)
find_moments(GLOBAL const float* RESTRICT frames, GLOBAL const float* RESTRICT reference, int stride,
             int chunks, GLOBAL float* RESTRICT moments) {
  SHARED float parts[rmsf_threads * moment_floats];
  GLOBAL const float* frame = frames + (int64)GROUP_Y * 3 * stride;
  float sums[moment_floats] = {0.0f};
  const int end = min(stride, (GROUP_X + 1) * moment_atoms);
  for (int atom = GROUP_X * moment_atoms + THREAD; atom < end; atom += rmsf_threads) {
    const float weight = reference[3 * stride + atom];
    UNROLL for (int i = 0; i < 3; ++i) {
      const float p = frame[i * stride + atom];
      UNROLL for (int j = 0; j < 3; ++j) sums[3 * i + j] += p * reference[j * stride + atom];
      sums[9 + i] += weight * p;
      sums[12] += weight * p * p;
    }
  }
  UNROLL for (int i = 0; i < moment_floats; ++i) parts[THREAD * moment_floats + i] = sums[i];
  BARRIER();
  if (THREAD < moment_floats) {
    float sum = 0.0f;
    for (int part = 0; part < rmsf_threads; ++part) sum += parts[part * moment_floats + THREAD];
    moments[(GROUP_Y * chunks + GROUP_X) * moment_floats + THREAD] = sum;
  }
}

// A thread for each atom. Welford's running mean keeps a small spread exact, however far from the centroid.
SIZED_KERNEL(rmsf_threads, 8)
find_spread(GLOBAL const float* RESTRICT frames, GLOBAL const float* RESTRICT placements, int stride,
            int count, GLOBAL float* RESTRICT spread) {
  const int atom = GROUP_X * rmsf_threads + THREAD;
  if (atom >= stride) return;
  float mean[3] = {0.0f};
  float squares = 0.0f;
  for (int index = 0; index < count; ++index) {
    GLOBAL const float* p = frames + (int64)index * 3 * stride + atom;
    GLOBAL const float* placement = placements + index * placement_floats;
    const float share = 1.0f / (float)(index + 1);
    const float rest = (float)index * share;
    UNROLL for (int i = 0; i < 3; ++i) {
      GLOBAL const float* row = placement + 3 * i;
      const float placed = placement[9 + i] + row[0] * p[0] + row[1] * p[stride] + row[2] * p[2 * stride];
      const float step = placed - mean[i];
      mean[i] += share * step;
      squares += rest * step * step;
    }
  }
  UNROLL for (int i = 0; i < 3; ++i) spread[i * stride + atom] = mean[i];
  spread[3 * stride + atom] = squares;
}
