// A GPU's share of the probe (see probe.hpp): `steps` times, each value becomes value * factor + term. A
// thread takes four values, whose chains are independent and so hide the instruction's latency.
KERNEL multiply_add(GLOBAL float4* values, float factor, float term, int steps) {
  const int index = GROUP_X * GROUP_THREADS + THREAD;
  float4 value = values[index];
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    value.x = value.x * factor + term;
    value.y = value.y * factor + term;
    value.z = value.z * factor + term;
    value.w = value.w * factor + term;
  }
  values[index] = value;
}
