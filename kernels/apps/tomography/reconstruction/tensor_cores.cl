// The sum of back_projection.cl on NVIDIA's tensor cores, from sm_80 on: bins and weights in half precision,
// and sums in single. Other devices lack these kernels.
//
// A cell of 4 x 4 pixels falls within eight bins of a view. So two views are one matrix product,
//   sums[16 pixels][slices] += weights[16 pixels][2 x 8 bins] * bins[2 x 8 bins][slices],
// whose weights each thread makes in its registers. A group takes a tile of 8 x 8 cells, and a warp a row of
// them. The windows of bins under the tile arrive in local memory two stages ahead of their use.
//
// `narrow` is [view][tensor_octets][span] of eight slices in half precision. Each pair of slices is scaled
// into that range by a power of two, from `peaks`: the bits of its largest weighted line integral.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

enum {
  warp_threads = 32,
  cell_side = 4,
  cells_across = tensor_tile_side / cell_side,
  tile_cells = cells_across * cells_across,
  warp_cells = tile_cells * warp_threads / tensor_threads,
  views_in_stage = tensor_threads / tile_cells,
  stage_count = 3
};

// No filtered value is larger than half the peak.
FUNCTION float scale_of(const unsigned* peaks, int slice) {
  const int exponent = ilogbf(fmaxf(__uint_as_float(peaks[slice / 2]), 1e-30f));
  return ldexpf(1.0f, 15 - exponent);
}

FUNCTION unsigned two_halves(float low, float high) {
  unsigned halves;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(high), "f"(low));
  return halves;
}

KERNEL clear_peaks(unsigned* peaks) { peaks[THREAD] = 0; }

// A group takes one line of `sinograms`, which is [slices][views][columns], from `first_slice` on.
KERNEL find_peaks(unsigned* peaks, int first_slice, const float* RESTRICT sinograms, int views, int columns,
                  const float* RESTRICT weights, int first_view) {
  const float* line = sinograms + ((int64)GROUP_Y * views + GROUP_X) * columns;
  float peak = 0;
  for (int column = THREAD; column < columns; column += GROUP_THREADS)
    peak = fmaxf(peak, fabsf(line[column]));
  const unsigned bits = __reduce_max_sync(~0u, __float_as_uint(peak * fabsf(weights[first_view + GROUP_X])));
  if (THREAD % warp_threads == 0) atomicMax(&peaks[(first_slice + GROUP_Y) / 2], bits);
}

// Takes `span` bins from `first_bin` on, of views as filter.cl leaves them. A thread takes one octet.
KERNEL narrow_bins(uint4* RESTRICT narrow, int span, int first_view, int first_slice,
                   const float4* RESTRICT bins, int length, int first_bin, const unsigned* RESTRICT peaks) {
  const int bin = (GROUP_X * GROUP_THREADS + THREAD) / 2;
  const int octet = THREAD % 2;
  if (bin >= span) return;
  const float4* wide =
      bins + ((int64)GROUP_Y * length + ((first_bin + bin) & (length - 1))) * bin_quads + 2 * octet;
  const float4 low = wide[0];
  const float4 high = wide[1];
  const int slice = first_slice + 8 * octet;
  const auto pair = [&](int k, float even, float odd) {
    const float scale = scale_of(peaks, slice + 2 * k);
    return two_halves(scale * even, scale * odd);
  };
  narrow[((int64)(first_view + GROUP_Y) * tensor_octets + slice / 8) * span + bin] = make_uint4(
      pair(0, low.x, low.y), pair(1, low.z, low.w), pair(2, high.x, high.y), pair(3, high.z, high.w));
}

// One view, as a tile sees it.
struct alignas(16) StagedView {
  uint4 bins[tensor_octets][tensor_window_bins];
  int cell_bytes[tile_cells];    // From the window's first bin to the cell's.
  float cell_place[tile_cells];  // Of the cell's first pixel, from its first bin.
  float2 steps;                  // From one column of pixels to the next, and from one row.
};

struct TileSource {
  const uint4* narrow;
  int span;
  const int2* directions;
  int views;
  int64 axis;  // In fixed point, from the first bin of `narrow`.
  int x;       // Of the tile's first pixel, from the axis.
  int y;
};

FUNCTION unsigned local_address(const void* pointer) { return (unsigned)__cvta_generic_to_shared(pointer); }

FUNCTION int2 direction_for_stage(const TileSource& source, int first_view) {
  return source.directions[min(first_view + THREAD / tile_cells, source.views - 1)];
}

// As many threads as there are cells start to fetch one view. A view past the last gets no weight.
FUNCTION void start_stage(StagedView* stage, const TileSource& source, int first_view, int2 direction) {
  const int cell = THREAD % tile_cells;
  StagedView& staged = stage[THREAD / tile_cells];
  const int wanted = first_view + THREAD / tile_cells;
  const int view = min(wanted, source.views - 1);

  const int64 corner = source.axis + (int64)source.x * direction.x - (int64)source.y * direction.y;
  const int64 descent = (int64)min(direction.x, 0) - max(direction.y, 0);
  const int first_bin = (int)((corner + (tensor_tile_side - 1) * descent) >> fraction_bits);

  const uint4* window = source.narrow + (int64)view * tensor_octets * source.span + first_bin;
  UNROLL for (int first = 0; first < tensor_octets * tensor_window_bins; first += tile_cells) {
    const int octet = (first + cell) / tensor_window_bins;
    const int bin = (first + cell) % tensor_window_bins;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(local_address(&staged.bins[octet][bin])),
                 "l"(window + octet * source.span + bin)
                 : "memory");
  }
  asm volatile("cp.async.commit_group;" ::: "memory");

  const float unit = 1.0f / (1 << fraction_bits);
  const int64 place = corner + (int64)(cell % cells_across * cell_side) * direction.x -
                      (int64)(cell / cells_across * cell_side) * direction.y;
  const int cell_bin = (int)((place + (cell_side - 1) * descent) >> fraction_bits);
  const float far_away = 1000;
  staged.cell_bytes[cell] = (cell_bin - first_bin) * (int)sizeof(uint4);
  staged.cell_place[cell] =
      wanted < source.views ? unit * (float)(place - ((int64)cell_bin << fraction_bits)) : far_away;
  if (cell == 0) staged.steps = make_float2(unit * direction.x, -unit * direction.y);
}

// Two pixels lie `upper` and `lower` from the point between two bins. Gives each one's weights for both bins.
FUNCTION void hat_weights(float upper, float lower, unsigned& of_upper, unsigned& of_lower) {
  const unsigned plus_and_minus_a_half = 0xB8003800;
  const unsigned ones = 0x3C003C00;
  asm("{ .reg .f16 upper, lower; .reg .b32 a, b;\n"
      "  mov.b32 {upper, lower}, %2;\n"
      "  mov.b32 a, {upper, upper}; add.f16x2 a, a, %3; abs.f16x2 a, a; sub.sat.f16x2 %0, %4, a;\n"
      "  mov.b32 b, {lower, lower}; add.f16x2 b, b, %3; abs.f16x2 b, b; sub.sat.f16x2 %1, %4, b; }"
      : "=&r"(of_upper), "=r"(of_lower)
      : "r"(two_halves(upper, lower)), "r"(plus_and_minus_a_half), "r"(ones));
}

FUNCTION void add_product(float (&sums)[4], const unsigned (&weights)[4], unsigned first, unsigned second) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(weights[0]), "r"(weights[1]), "r"(weights[2]), "r"(weights[3]), "r"(first), "r"(second));
}

// A thread's part of a cell, as the instruction lays it out: the pixel at `column` and `row`, and that two
// rows below. Of the weights it holds the bins `pair` and the next; of the sums, those slices of each octet.
struct Lane {
  int column = THREAD / 4 % 4;
  int row = THREAD / 16 % 2;
  int pair = THREAD % 4 * 2;
  int first_cell = THREAD / warp_threads * warp_cells;
};

typedef float CellSums[tensor_octets][4];

FUNCTION void add_two_views(CellSums (&sums)[warp_cells], const StagedView* views) {
  const Lane lane;
  float upper[2];
  float lower[2];
  UNROLL for (int k = 0; k < 2; ++k) {
    upper[k] = lane.column * views[k].steps.x + lane.row * views[k].steps.y - (lane.pair + 0.5f);
    lower[k] = upper[k] + 2 * views[k].steps.y;
  }
  // Each thread points at one bin of one view and octet, for the warp to load together.
  const StagedView& loaded = views[THREAD / 8 % 2];
  const unsigned first_bin = local_address(&loaded.bins[THREAD / 16 % 2][THREAD % 8]);
  alignas(16) int bytes[warp_cells];
  alignas(16) float places[2][warp_cells];
  UNROLL for (int cell = 0; cell < warp_cells; cell += 4) {
    (int4&)bytes[cell] = (const int4&)loaded.cell_bytes[lane.first_cell + cell];
    UNROLL for (int k = 0; k < 2; ++k)(float4&) places[k][cell] =
        (const float4&)views[k].cell_place[lane.first_cell + cell];
  }

  UNROLL for (int cell = 0; cell < warp_cells; ++cell) {
    unsigned weights[4];
    UNROLL for (int k = 0; k < 2; ++k) {
      hat_weights(upper[k] + places[k][cell], lower[k] + places[k][cell], weights[2 * k], weights[2 * k + 1]);
    }
    UNROLL for (int octet = 0; octet < tensor_octets; octet += 2) {
      unsigned bins[4];
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(bins[0]), "=r"(bins[1]), "=r"(bins[2]), "=r"(bins[3])
                   : "r"(first_bin + bytes[cell] + octet * (int)sizeof loaded.bins[0]));
      add_product(sums[cell][octet], weights, bins[0], bins[1]);
      add_product(sums[cell][octet + 1], weights, bins[2], bins[3]);
    }
  }
}

// `slices` is [tensor_slices][rows][columns], from `first_row` on. `narrow` holds `views` from `first_view`.
SIZED_KERNEL(tensor_threads, 1)
back_project_cells(float* RESTRICT slices, int columns, int first_row, int rows, const uint4* RESTRICT narrow,
                   int span, const int2* RESTRICT directions, int first_view, int views, int64 axis,
                   const unsigned* RESTRICT peaks) {
  SHARED StagedView stages[stage_count][views_in_stage];
  const int left = GROUP_X * tensor_tile_side;
  const int top = GROUP_Y * tensor_tile_side;
  const TileSource source{
      narrow, span, directions + first_view, views, axis, left - columns / 2, top + first_row - columns / 2};
  CellSums sums[warp_cells] = {};
  UNROLL for (int stage = 0; stage < 2; ++stage) start_stage(
      stages[stage], source, stage * views_in_stage, direction_for_stage(source, stage * views_in_stage));
  // Asked for a stage early, or all warps would wait for it together.
  int2 direction = direction_for_stage(source, 2 * views_in_stage);
  for (int done = 0, stage = 0; done < views; done += views_in_stage, stage = (stage + 1) % stage_count) {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    BARRIER();
    add_two_views(sums, &stages[stage][0]);
    start_stage(stages[(stage + 2) % stage_count], source, done + 2 * views_in_stage, direction);
    direction = direction_for_stage(source, done + 3 * views_in_stage);
    UNROLL for (int view = 2; view < views_in_stage; view += 2) add_two_views(sums, &stages[stage][view]);
  }
  asm volatile("cp.async.wait_all;" ::: "memory");

  const Lane lane;
  UNROLL for (int octet = 0; octet < tensor_octets; ++octet) {
    const float unscale = 1 / scale_of(peaks, 8 * octet + lane.pair);
    UNROLL for (int cell = 0; cell < warp_cells; ++cell) {
      const int column = left + (lane.first_cell + cell) % cells_across * cell_side + lane.column;
      UNROLL for (int k = 0; k < 4; ++k) {
        const int row = top + (lane.first_cell + cell) / cells_across * cell_side + lane.row + k / 2 * 2;
        if (column >= columns || row >= rows) continue;
        float* pixel = slices + ((int64)(8 * octet + lane.pair + k % 2) * rows + row) * columns + column;
        *pixel = unscale * sums[cell][octet][k] + (first_view == 0 ? 0 : *pixel);
      }
    }
  }
}

#endif
