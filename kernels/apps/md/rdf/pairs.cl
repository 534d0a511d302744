
// Counts the pairs of tiles by their distance; metric.hpp and counter.hpp give the arithmetic.
//
// A group takes one tile after another. Each thread keeps an atom of the cluster in registers, while the
// run's atoms pass through local memory. The group's histogram has `copies` words for each bin, side by side,
// and neighbouring threads use different ones: with 32 copies, no two threads of a warp meet in a bank.

#ifdef __CUDACC__
#define native_rsqrt rsqrtf
#endif

// Sums have 64 bits, the low word first.
FUNCTION void add_to_sum(GLOBAL unsigned* sum, unsigned count) {
  if (count != 0 && atomic_add(sum, count) > ~count) atomic_add(sum + 1, 1u);
}

FUNCTION uint4 load_place(GLOBAL const unsigned* places, int stride, int atom) {
  uint4 place;
  place.x = places[atom];
  place.y = places[stride + atom];
  place.z = places[2 * stride + atom];
  place.w = 0;
  return place;
}

// The metric's factors are ax, by and cz in `diagonal`, and bx, cx and cy in `slant`.
FUNCTION float squared_distance(uint4 one, uint4 other, float4 diagonal, float4 slant,
                                GLOBAL const float4* shifts, int shift_count) {
  const float u = (float)(int)(other.x - one.x);
  const float v = (float)(int)(other.y - one.y);
  const float w = (float)(int)(other.z - one.z);
  const float x = fma(diagonal.x, u, fma(slant.x, v, slant.y * w));
  const float y = fma(diagonal.y, v, slant.z * w);
  const float z = diagonal.z * w;
  const float square = fma(x, x, fma(y, y, z * z));
  if (shift_count == 0) return square;
  float best_change = 0.0f;
  for (int i = 0; i < shift_count; ++i) {
    const float4 shift = shifts[i];
    best_change = fmin(best_change, shift.w - fabs(fma(x, shift.x, fma(y, shift.y, z * shift.z))));
  }
  return square + best_change;
}

// Any rough root will do.
FUNCTION int bin_of(float square) {
  const float positive = fmax(square, 1e-6f);
  const int edge = (int)fma(positive, native_rsqrt(positive), 0.5f);
  return positive < (float)edge * (float)edge ? edge - 1 : edge;
}

// A launch counts the `bins` from `first_bin`. Of `metric`, the first two are `diagonal` and `slant`, and the
// rest are shifts.
FUNCTION void count_tiles(GLOBAL const unsigned* places, int stride, GLOBAL const int* tiles, int tile_count,
                          int groups, GLOBAL const float4* metric, int shift_count, int first_bin, int bins,
                          int copies, LOCAL uint4* others, LOCAL unsigned* histogram) {
  const float4 diagonal = metric[0];
  const float4 slant = metric[1];
  const float limit = (float)(first_bin + bins) * (float)(first_bin + bins);
  const float least = first_bin == 0 ? -limit : (float)first_bin * (float)first_bin;
  const int own_offset = THREAD % copies - first_bin * copies;
  for (int index = GROUP_X; index < tile_count; index += groups) {
    GLOBAL const int* tile = tiles + index * tile_words;
    const int atom = tile[0] + THREAD;
    const int cluster_end = tile[1];
    const int run_end = tile[3];
    const unsigned weight = tile[4];
    const uint4 own = load_place(places, stride, min(atom, cluster_end - 1));
    for (int first = tile[2]; first < run_end; first += pair_threads) {
      others[THREAD] = load_place(places, stride, min(first + THREAD, run_end - 1));
      BARRIER();
      const int count = atom < cluster_end ? min(pair_threads, run_end - first) : 0;
#pragma unroll 4
      for (int other = 0; other < count; ++other) {
        const float square = squared_distance(own, others[other], diagonal, slant, metric + 2, shift_count);
        if (square >= least && square < limit)
          atomic_add(histogram + (bin_of(square) * copies + own_offset), weight);
      }
      BARRIER();
    }
  }
}

FUNCTION void clear(LOCAL unsigned* histogram, int words) {
  for (int word = THREAD; word < words; word += pair_threads) histogram[word] = 0;
}

FUNCTION void add_to_sums(LOCAL const unsigned* histogram, int bins, int copies, GLOBAL unsigned* sums) {
  for (int bin = THREAD; bin < bins; bin += pair_threads) {
    unsigned count = 0;
    for (int copy = 0; copy < copies; ++copy)
      count += histogram[bin * copies + ((copy + bin) & (copies - 1))];
    add_to_sum(sums + 2 * bin, count);
  }
}

// The usual case has a kernel of its own, whose inner loop knows nothing of shifts.
#define PAIR_KERNEL(name, shifts_used)                                                                       \
  SIZED_KERNEL(pair_threads, 8)                                                                              \
  name(GLOBAL const unsigned* RESTRICT places, int stride, GLOBAL const int* RESTRICT tiles, int tile_count, \
       int groups, GLOBAL const float4* RESTRICT metric, int shift_count, int first_bin, int bins,           \
       int copies, GLOBAL unsigned* sums) {                                                                  \
    SHARED unsigned histogram[pair_words];                                                                   \
    SHARED uint4 others[pair_threads];                                                                       \
    clear(histogram, (bins * copies));                                                                       \
    count_tiles(places, stride, tiles, tile_count, groups, metric, shifts_used, first_bin, bins, copies,     \
                others, histogram);                                                                          \
    add_to_sums(histogram, bins, copies, sums + 2 * first_bin);                                              \
  }

PAIR_KERNEL(count_pairs, 0)
PAIR_KERNEL(count_shifted_pairs, shift_count)
