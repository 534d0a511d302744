// Adds charge × position over the atoms of each frame. The terms all but cancel, so each number is held as
// the sum of two floats, which together are about as precise as a double.
//
//   positions  [frame][atom][axis]
//   sums       [frame][thread][axis], which the host adds

FUNCTION float2 add_product(float2 sum, float2 charge, float coordinate) {
  const float product = fma(charge.x, coordinate, 0.0f);  // No compiler may fuse this with the next line.
  const float total = sum.x + product;
  const float taken = total - sum.x;
  const float lost_in_sum = (sum.x - (total - taken)) + (product - taken);
  const float lost_in_product = fma(charge.y, coordinate, fma(charge.x, coordinate, -product));
  return make_float2(total, sum.y + (lost_in_sum + lost_in_product));
}

KERNEL add_moments(GLOBAL const float* RESTRICT positions, GLOBAL const float2* RESTRICT charges, int atoms,
                   int threads, GLOBAL float2* RESTRICT sums) {
  const int thread = GROUP_X * GROUP_THREADS + THREAD;
  for (int axis = 0; axis < 3; ++axis) {
    float2 sum = make_float2(0.0f, 0.0f);
    for (int atom = thread; atom < atoms; atom += threads)
      sum = add_product(sum, charges[atom], positions[3 * (GROUP_Y * atoms + atom) + axis]);
    sums[3 * (GROUP_Y * threads + thread) + axis] = sum;
  }
}
