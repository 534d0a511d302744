// Written once for CUDA and OpenCL: C99, with the words of include/traygrid/portable.h.

KERNEL square(GLOBAL float* values, int count, float factor) {
  const int i = GROUP_X * GROUP_THREADS + THREAD;
  if (i < count) values[i] = factor * values[i] * values[i];
}
