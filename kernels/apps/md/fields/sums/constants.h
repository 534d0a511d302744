// What the host and the GPU kernels must agree on.

// In widths. Beyond it, a Gaussian is below 5e-19 of its height, and may be left out.
#define GAUSSIAN_REACH 6.5f

// With d = 1 - r², erf(3 r) / r is this polynomial of d to 2e-5, for r up to 1. The highest power is first.
// It is a least-squares fit at Chebyshev's nodes, held to 1 at r = 1 so that the near part ends smoothly.
#define SMOOTH_COEFFICIENTS                                                                                  \
  4.80254347f, -15.1618969f, 21.832299f, -16.6035028f, 7.7317021f, -1.62657148f, 0.546433804f, 0.364814952f, \
      0.499304794f, 1.0f

enum {
  smooth_terms = 10,
  near_side = 8,  // A group of `near_coulomb` takes so many planes and rows.
  near_threads = near_side * near_side,
  sum_threads = 128,   // In a group, which stages as many terms at a time.
  thread_columns = 8,  // What one thread of `coulomb` takes.
  // What one group of `gaussians` takes, with a thread for each row and column.
  group_planes = 16,
  group_rows = 8,
  group_columns = 16,
};
