// Filters views by Fourier transform: bins = backward(response * forward(weight * view, padded with zeros)).
//
// `bins` is [view][length][bin_pairs] complex numbers, each made of two slices; `length` is a power of two.
// The forward transform decimates in frequency and the backward one in time, both in place. So nothing is
// ever reordered: between them the spectrum is in bit-reversed order, and so is `response`.
//
// In one pass a thread holds pass_values numbers, `stride` bins apart, in registers and takes them through
// pass_levels levels of butterflies. Threads share nothing, so any length works with any size of group.
// Neighbouring threads take neighbouring pairs, which coalesces every access. A row of groups takes one view.
//
// `roots[k]` is exp(-2 pi i k / length), for k below length / 2.

FUNCTION float2 complex_sum(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }

FUNCTION float2 complex_difference(float2 a, float2 b) { return make_float2(a.x - b.x, a.y - b.y); }

FUNCTION float2 complex_product(float2 a, float2 b) {
  return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// A thread's part in a pass: the bins first + j * stride, for j below pass_values.
typedef struct {
  int first;
  int stride;
  int length;
  int64 index;  // Of its first number in `bins`.
} Comb;

FUNCTION Comb comb_of_thread(int stride, int length) {
  const int thread = GROUP_X * GROUP_THREADS + THREAD;
  const int number = thread / bin_pairs;
  const int phase = number & (stride - 1);
  Comb comb;
  comb.first = (number - phase) * pass_values + phase;
  comb.stride = stride;
  comb.length = length;
  comb.index = ((int64)GROUP_Y * length + comb.first) * bin_pairs + thread % bin_pairs;
  return comb;
}

FUNCTION void load_comb(float2* values, GLOBAL const float2* bins, Comb comb) {
  UNROLL for (int j = 0; j < pass_values; ++j) values[j] = bins[comb.index + j * comb.stride * bin_pairs];
}

FUNCTION void store_comb(const float2* values, GLOBAL float2* bins, Comb comb) {
  UNROLL for (int j = 0; j < pass_values; ++j) bins[comb.index + j * comb.stride * bin_pairs] = values[j];
}

// One level: the butterflies between values that lie `gap` apart in the comb.
FUNCTION void butterflies(float2* values, GLOBAL const float2* roots, Comb comb, int gap, bool forward) {
  const int phase = comb.first & (comb.stride - 1);
  const int root_step = comb.length / comb.stride / (2 * gap);
  UNROLL for (int butterfly = 0; butterfly < pass_values / 2; ++butterfly) {
    const int within = butterfly % gap;
    const int low = 2 * (butterfly - within) + within;
    const float2 root = roots[(within * comb.stride + phase) * root_step];
    const float2 a = values[low];
    const float2 b =
        forward ? values[low + gap] : complex_product(values[low + gap], make_float2(root.x, -root.y));
    values[low] = complex_sum(a, b);
    values[low + gap] = forward ? complex_product(complex_difference(a, b), root) : complex_difference(a, b);
  }
}

FUNCTION void forward_levels(float2* values, GLOBAL const float2* roots, Comb comb, int levels) {
  UNROLL for (int level = pass_levels - 1; level >= 0; --level) {
    if (level < levels) butterflies(values, roots, comb, 1 << level, true);
  }
}

FUNCTION void backward_levels(float2* values, GLOBAL const float2* roots, Comb comb, int levels) {
  UNROLL for (int level = 0; level < pass_levels; ++level) {
    if (level < levels) butterflies(values, roots, comb, 1 << level, false);
  }
}

// The first forward pass. `sinograms` is [slices][views][columns]; `first_view` comes after `skipped_views`.
KERNEL first_pass(GLOBAL float2* RESTRICT bins, GLOBAL const float2* RESTRICT roots, int length,
                  GLOBAL const float* RESTRICT sinograms, int slices, int views, int columns,
                  GLOBAL const float* RESTRICT weights, int first_view, int skipped_views) {
  const Comb comb = comb_of_thread(length / pass_values, length);
  const int slice = 2 * (int)(comb.index % bin_pairs);
  const float weight = weights[first_view + GROUP_Y];
  const int64 real = ((int64)slice * views + skipped_views + GROUP_Y) * columns;
  const int64 imaginary = real + (int64)views * columns;
  float2 values[pass_values];
  UNROLL for (int j = 0; j < pass_values; ++j) {
    const int column = comb.first + j * comb.stride;
    values[j] =
        make_float2(column < columns && slice < slices ? weight * sinograms[real + column] : 0.0f,
                    column < columns && slice + 1 < slices ? weight * sinograms[imaginary + column] : 0.0f);
  }
  forward_levels(values, roots, comb, pass_levels);
  store_comb(values, bins, comb);
}

FUNCTION void take_plain_pass(GLOBAL float2* bins, GLOBAL const float2* roots, int length, int stride,
                              bool forward) {
  const Comb comb = comb_of_thread(stride, length);
  float2 values[pass_values];
  load_comb(values, bins, comb);
  if (forward) {
    forward_levels(values, roots, comb, pass_levels);
  } else {
    backward_levels(values, roots, comb, pass_levels);
  }
  store_comb(values, bins, comb);
}

FUNCTION void take_middle_pass(GLOBAL float2* bins, GLOBAL const float2* roots, int length, int levels,
                               GLOBAL const float* response) {
  const Comb comb = comb_of_thread(1, length);
  float2 values[pass_values];
  load_comb(values, bins, comb);
  forward_levels(values, roots, comb, levels);
  UNROLL for (int j = 0; j < pass_values; ++j) {
    values[j].x *= response[comb.first + j];
    values[j].y *= response[comb.first + j];
  }
  backward_levels(values, roots, comb, levels);
  store_comb(values, bins, comb);
}

// Any other full pass, forward or backward.
KERNEL plain_pass(GLOBAL float2* RESTRICT bins, GLOBAL const float2* RESTRICT roots, int length, int stride,
                  int forward) {
  take_plain_pass(bins, roots, length, stride, forward);
}

// The `levels` that the forward passes left, the response, and as many levels backward.
KERNEL middle_pass(GLOBAL float2* RESTRICT bins, GLOBAL const float2* RESTRICT roots, int length, int levels,
                   GLOBAL const float* RESTRICT response) {
  take_middle_pass(bins, roots, length, levels, response);
}

// The middle pass with those before and after it, while the bins are in the cache. A group must have
// bin_pairs << levels threads or more, so that it keeps the same bins throughout.
KERNEL middle_three_passes(GLOBAL float2* bins, GLOBAL const float2* RESTRICT roots, int length, int levels,
                           GLOBAL const float* RESTRICT response) {
  take_plain_pass(bins, roots, length, 1 << levels, true);
  GLOBAL_BARRIER();
  take_middle_pass(bins, roots, length, levels, response);
  GLOBAL_BARRIER();
  take_plain_pass(bins, roots, length, 1 << levels, false);
}
