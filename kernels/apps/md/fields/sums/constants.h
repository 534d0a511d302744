// What the host and the GPU kernels must agree on.

// In widths. Beyond it, a Gaussian is below 5e-19 of its height, and may be left out.
#define GAUSSIAN_REACH 6.5f

enum {
  sum_threads = 128,   // In a group, which stages as many terms at a time.
  thread_columns = 8,  // What one thread of `coulomb` takes.
  // What one group of `gaussians` takes, with a thread for each row and column.
  group_planes = 16,
  group_rows = 8,
  group_columns = 16,
};
