// The three products of correlator.hpp on NVIDIA's tensor cores, from sm_80 on: factors in half precision,
// and sums in single. Other devices lack these kernels.
//
// In each, a warp keeps 16 columns in its registers, at their whole depth, and streams a constant matrix past
// them. That is stored as [tile of rows][tile of depth][thread], just as the instruction takes it. The rings
// are shifted and folded on their way into the first product, and the correlations never leave the last.
//
// `harmonics` is [block][harmonic][ring][column], and `products` is [block][harmonic][reference][column].
// A word of either holds the cosine and the sine part. The even harmonics come first.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

// A thread's part of a product, as the instruction lays it out. Of the factor it holds the columns 2 * eighth
// and the next. Of the sums it holds the rows `eighth` and 8 below, in four columns from 4 * fourth on.
struct Lane {
  int eighth = THREAD % warp_threads / 4;
  int fourth = THREAD % 4;
};

typedef unsigned Factor[2][2];  // [column][upper, lower half of the depth]
typedef float Sums[2][4];

FUNCTION float sum_at(const Sums& sums, int lower, int column) {
  return sums[column % 2][2 * lower + column / 2];
}

FUNCTION unsigned two_halves(float low, float high) {
  unsigned halves;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(high), "f"(low));
  return halves;
}

template <int steps>
FUNCTION void multiply_tile(Sums& sums, const uint4* matrix, int tile, const Factor (&factors)[steps]) {
  UNROLL for (int step = 0; step < steps; ++step) {
    const uint4 left = matrix[(tile * steps + step) * warp_threads + THREAD % warp_threads];
    UNROLL for (int k = 0; k < 2; ++k) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
          "{%0,%1,%2,%3};"
          : "+f"(sums[k][0]), "+f"(sums[k][1]), "+f"(sums[k][2]), "+f"(sums[k][3])
          : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(factors[step][k][0]),
            "r"(factors[step][k][1]));
    }
  }
}

// One of the arrays between the kernels, from a warp's first column on.
struct Columns {
  unsigned* words;
  int rows;

  __device__ Columns(unsigned* array, int quarter, int rows, int first_column)
      : words(array + (int64)(first_column / block_columns) * 2 * quarter * rows * block_columns +
              first_column % block_columns),
        rows(rows) {}

  __device__ unsigned* at(int harmonic, int row) const {
    return words + (harmonic * rows + row) * block_columns;
  }

  // Past the first cache, which is for the matrices.
  __device__ uint2 read(int harmonic, int row, bool exists) const {
    return exists ? __ldcg((const uint2*)at(harmonic, row) + Lane().eighth) : make_uint2(0, 0);
  }

  template <typename Word>
  __device__ void write(int harmonic, int row, Word word_of) const {
    __stcg((uint4*)at(harmonic, row) + Lane().fourth,
           make_uint4(word_of(0), word_of(1), word_of(2), word_of(3)));
  }
};

FUNCTION int first_column_of(int group) {
  return (group * GROUP_THREADS + THREAD) / warp_threads * warp_columns;
}

// Which of a tile's 16 steps of depth a thread holds in the `word` of a factor, and in which `half` of it.
FUNCTION int depth_of(int tile, int word, int half) {
  return tile * tile_side + word * 8 + 2 * Lane().fourth + half;
}

// A group takes one image, and finds the factor that keeps its harmonics in range.
SIZED_KERNEL(ring_threads, 1)
find_scales(const float4* RESTRICT samples, int pairs, int quarter, float* RESTRICT scales) {
  SHARED float peaks[ring_threads / warp_threads];
  float peak = 1e-30f;
  for (int pair = THREAD; pair < pairs; pair += ring_threads) {
    const float4 both = samples[(int64)GROUP_X * pairs + pair];
    peak = fmaxf(peak, fabsf(both.x) + fabsf(both.y) + fabsf(both.z) + fabsf(both.w));
  }
  peaks[THREAD / warp_threads] = __uint_as_float(__reduce_max_sync(~0u, __float_as_uint(peak)));
  BARRIER();
  for (const float other : peaks) peak = fmaxf(peak, other);
  if (THREAD == 0) scales[GROUP_X] = (1 << half_exponent) / (peak * quarter);
}

struct Search {
  int quarter;
  int rings;
  int side;  // Of the square of shifts.
  int images;

  __device__ int image_of(int column) const { return min(column / (side * side), images - 1); }
};

// The four classes of the samples above and below the x axis, whose phases are `across` ± `down`.
FUNCTION void fold(float (&classes)[4], float4 both, float across, float down, float scale) {
  float2 above, below;
  __sincosf(across + down, &above.y, &above.x);
  __sincosf(across - down, &below.y, &below.x);
  const float real_above = both.x * above.x + both.y * above.y;
  const float imaginary_above = both.y * above.x - both.x * above.y;
  const float real_below = both.z * below.x + both.w * below.y;
  const float imaginary_below = both.w * below.x - both.z * below.y;
  classes[0] = scale * (real_above + real_below);
  classes[1] = scale * (real_above - real_below);
  classes[2] = scale * (imaginary_above + imaginary_below);
  classes[3] = scale * (imaginary_above - imaginary_below);
}

// A group takes one ring. `samples` are as Engine::fold_rings takes them. `turns` holds for each j the phase
// that one step of the shift, in x and in y, gives to the first ring.
template <int tiles>
FUNCTION void take_harmonics(Search search, const float4* samples, int pairs, const float* scales,
                             const float2* turns, const uint4* bases, unsigned* harmonics) {
  const Lane lane;
  const int ring = GROUP_X % search.rings;
  const int first_column = first_column_of(GROUP_X / search.rings);
  Factor folded[4][tiles];
  UNROLL for (int k = 0; k < 2; ++k) {
    const int column = first_column + 2 * lane.eighth + k;
    const float4* own = samples + (int64)search.image_of(column) * pairs + ring;
    const float scale = scales[search.image_of(column)];
    const float x = (ring + 1) * (column % search.side - search.side / 2);
    const float y = (ring + 1) * (column / search.side % search.side - search.side / 2);
    UNROLL for (int word = 0; word < 2 * tiles; ++word) {
      float classes[2][4];
      UNROLL for (int half = 0; half < 2; ++half) {
        // The bases are zero past the last j.
        const int j = min(depth_of(word / 2, word % 2, half), search.quarter - 1);
        const float2 turn = __ldg(turns + j);
        fold(classes[half], __ldg(own + j * search.rings), x * turn.x, y * turn.y, scale);
      }
      UNROLL for (int kind = 0; kind < 4; ++kind) {
        folded[kind][word / 2][k][word % 2] = two_halves(classes[0][kind], classes[1][kind]);
      }
    }
  }

  const Columns out(harmonics, search.quarter, search.rings, first_column);
  for (int tile = 0; tile * tile_side < search.quarter; ++tile) {
    UNROLL for (int parity = 0; parity < 2; ++parity) {
      Sums parts[2] = {};
      UNROLL for (int sine = 0; sine < 2; ++sine) {
        multiply_tile(parts[sine], bases, (2 * parity + sine) * tiles + tile, folded[2 * parity + sine]);
      }
      UNROLL for (int lower = 0; lower < 2; ++lower) {
        const int index = tile * tile_side + 8 * lower + lane.eighth;
        if (index >= search.quarter) continue;
        out.write(parity * search.quarter + index, ring, [&](int column) {
          return two_halves(sum_at(parts[0], lower, column), sum_at(parts[1], lower, column));
        });
      }
    }
  }
}

// The group starts to copy a tile of rows to local memory, if it exists.
template <int quads>
FUNCTION void start_fetch(uint4 (&stage)[quads], const uint4* matrix, int tile, int tiles) {
  for (int quad = THREAD; quad < quads && tile < tiles; quad += ring_threads) {
    const unsigned local = (unsigned)__cvta_generic_to_shared(&stage[quad]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(local), "l"(matrix + tile * quads + quad)
                 : "memory");
  }
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// A row of groups takes one harmonic. The upper rows of a tile give the cosine parts of eight references.
// These matrices are too many for the first cache, so tiles arrive in local memory ahead of their use.
template <int steps>
FUNCTION void sum_rings(int quarter, int rings, int references, const uint4* matrices, unsigned* harmonics,
                        unsigned* products) {
  constexpr int ahead = 3;
  SHARED uint4 stages[ahead + 1][steps * warp_threads];
  const int tiles = (references + tile_pairs - 1) / tile_pairs;
  const uint4* matrix = matrices + GROUP_Y * tiles * steps * warp_threads;
  for (int tile = 0; tile < ahead; ++tile) start_fetch(stages[tile], matrix, tile, tiles);

  const Lane lane;
  const Columns in(harmonics, quarter, rings, first_column_of(GROUP_X));
  Factor factors[steps];
  UNROLL for (int word = 0; word < 2 * steps; ++word) {
    const int ring = depth_of(word / 2, word % 2, 0) / 2;
    const uint2 both = in.read(GROUP_Y, ring, ring < rings);
    factors[word / 2][0][word % 2] = both.x;
    factors[word / 2][1][word % 2] = both.y;
  }

  const Columns out(products, quarter, references, first_column_of(GROUP_X));
  const float scale = 1.0f / (1 << half_exponent);
  for (int tile = 0; tile < tiles; ++tile) {
    asm volatile("cp.async.wait_group %0;" ::"n"(ahead - 1) : "memory");
    BARRIER();
    start_fetch(stages[(tile + ahead) % (ahead + 1)], matrix, tile + ahead, tiles);
    Sums sums = {};
    multiply_tile(sums, stages[tile % (ahead + 1)], 0, factors);
    const int reference = tile * tile_pairs + lane.eighth;
    if (reference >= references) continue;
    out.write(GROUP_Y, reference, [&](int column) {
      return two_halves(scale * sum_at(sums, 0, column), scale * sum_at(sums, 1, column));
    });
  }
}

// A peak is a height and a place, as in layout.hpp.
FUNCTION float2 higher(float2 peak, float even, float odd, float place) {
  const float height = even + fabsf(odd);
  return height > peak.x ? make_float2(height, odd < 0.0f ? place + 2 : place) : peak;
}

FUNCTION float2 highest_of_eighths(float2 peak) {
  UNROLL for (int apart = 4; apart < warp_threads; apart *= 2) {
    const float2 other =
        make_float2(__shfl_xor_sync(~0u, peak.x, apart), __shfl_xor_sync(~0u, peak.y, apart));
    if (other.x > peak.x) peak = other;
  }
  return peak;
}

// A group takes one reference. `peaks` becomes [reference][column].
template <int tiles>
FUNCTION void find_peaks(Search search, int references, const float* scales, const uint4* bases,
                         unsigned* products, int columns, float2* peaks) {
  constexpr unsigned low_halves = 0x5410;
  constexpr unsigned high_halves = 0x7632;
  const Lane lane;
  const int reference = GROUP_X % references;
  const int first_column = first_column_of(GROUP_X / references);
  const Columns in(products, search.quarter, references, first_column);
  Factor factors[4][tiles];
  UNROLL for (int parity = 0; parity < 2; ++parity) {
    UNROLL for (int word = 0; word < 2 * tiles; ++word) {
      const int index = depth_of(word / 2, word % 2, 0);
      const uint2 first = in.read(parity * search.quarter + index, reference, index < search.quarter);
      const uint2 next = in.read(parity * search.quarter + index + 1, reference, index + 1 < search.quarter);
      UNROLL for (int sine = 0; sine < 2; ++sine) {
        Factor& factor = factors[2 * parity + sine][word / 2];
        factor[0][word % 2] = __byte_perm(first.x, next.x, sine ? high_halves : low_halves);
        factor[1][word % 2] = __byte_perm(first.y, next.y, sine ? high_halves : low_halves);
      }
    }
  }

  float2 best[4];
  for (float2& peak : best) peak = make_float2(-3e38f, 0.0f);
  for (int tile = 0; tile * tile_side < search.quarter; ++tile) {
    Sums parts[4] = {};
    UNROLL for (int kind = 0; kind < 4; ++kind) {
      multiply_tile(parts[kind], bases, (4 + kind) * tiles + tile, factors[kind]);
    }
    UNROLL for (int lower = 0; lower < 2; ++lower) {
      const int j = tile * tile_side + 8 * lower + lane.eighth;
      if (j >= search.quarter) continue;
      UNROLL for (int column = 0; column < 4; ++column) {
        const auto part = [&](int kind) { return sum_at(parts[kind], lower, column); };
        best[column] = higher(best[column], part(0) + part(1), part(2) + part(3), 4 * j);
        best[column] = higher(best[column], part(0) - part(1), part(2) - part(3), 4 * j + 1);
      }
    }
  }
  UNROLL for (int k = 0; k < 4; ++k) {
    const float2 peak = highest_of_eighths(best[k]);
    const int column = first_column + 4 * lane.fourth + k;
    if (lane.eighth == 0)
      peaks[(int64)reference * columns + column] =
          make_float2(peak.x / scales[search.image_of(column)], peak.y);
  }
}

#define KERNELS_OF_SIZE(tiles)                                                                              \
  SIZED_KERNEL(angle_threads, 3)                                                                            \
  take_harmonics_##tiles(int quarter, int rings, int side, int images, const float4* samples, int pairs,    \
                         const float* scales, const float2* turns, const uint4* bases,                      \
                         unsigned* harmonics) {                                                             \
    take_harmonics<tiles>({quarter, rings, side, images}, samples, pairs, scales, turns, bases, harmonics); \
  }                                                                                                         \
  SIZED_KERNEL(ring_threads, 2)                                                                             \
  sum_rings_##tiles(int quarter, int rings, int references, const uint4* matrices, unsigned* harmonics,     \
                    unsigned* products) {                                                                   \
    sum_rings<RING_TILES(tiles)>(quarter, rings, references, matrices, harmonics, products);                \
  }                                                                                                         \
  SIZED_KERNEL(angle_threads, 3)                                                                            \
  find_peaks_##tiles(int quarter, int side, int images, int references, const float* scales,                \
                     const uint4* bases, unsigned* products, int columns, float2* peaks) {                  \
    find_peaks<tiles>({quarter, 0, side, images}, references, scales, bases, products, columns, peaks);     \
  }

KERNELS_OF_SIZE(1)
KERNELS_OF_SIZE(3)
KERNELS_OF_SIZE(6)

#endif
