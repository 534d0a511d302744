// A vector holds the four cells of one row that a sample reaches.
#include "kernels/apps/tomography/reconstruction/gridding.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/tomography/reconstruction/gridding.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::fbp::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int row_floats = 2 * gridding_taps;
using Cells = hn::CappedTag<float, row_floats>;

// A load waits long for a store that it overlaps in part. So samples that follow each other are taken apart.
constexpr int interleave = 6;
constexpr int spokes_ahead = 2;

// The samples whose first row is from `low` to before `high`.
HWY_INLINE Extent samples_between(const Spokes& spokes, const Spoke& spoke, std::int64_t low,
                                  std::int64_t high) {
  const std::int64_t from = low * (std::int64_t{1} << gridding_fraction_bits) - spokes.origin;
  const std::int64_t to = high * (std::int64_t{1} << gridding_fraction_bits) - spokes.origin;
  const std::int64_t last = spokes.last_sample;
  const std::int64_t step = std::max<std::int64_t>(1, std::abs(spoke.row_step));
  const auto first_at = [&](std::int64_t place) {
    return static_cast<int>(std::clamp(place / step + (place % step > 0 ? 1 : 0), -last, last + 1));
  };
  const int first = first_at(from);
  const int end = first_at(to);
  return {spoke.row_step < 0 ? 1 - end : first, end - first};
}

HWY_INLINE void spread_sample(const std::complex<float>& sample, const float* across, const float* down,
                              float* cells, std::size_t pitch_floats) {
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t row = 0; row < gridding_taps; ++row) {
    for (int i = 0; i < row_floats; ++i)
      cells[row * pitch_floats + i] +=
          down[2 * row] * across[i] * (i % 2 == 0 ? sample.real() : sample.imag());
  }
#else
  const Cells tag;
  double both_parts = 0;
  std::memcpy(&both_parts, &sample, sizeof both_parts);
  const auto value = hn::BitCast(tag, hn::Set(hn::Repartition<double, Cells>(), both_parts));
  for (std::size_t i = 0; i < row_floats; i += hn::Lanes(tag)) {
    const auto weighted = hn::Mul(value, hn::Load(tag, across + i));
#pragma GCC unroll gridding_taps
    for (std::size_t row = 0; row < gridding_taps; ++row) {
      float* place = cells + row * pitch_floats + i;
      hn::StoreU(hn::MulAdd(weighted, hn::Set(tag, down[2 * row]), hn::LoadU(tag, place)), tag, place);
    }
  }
#endif
}

HWY_INLINE void prefetch(const Spoke& spoke, Extent samples) {
  constexpr int samples_in_line = 8;
  constexpr int most = 64;  // The processor itself foresees a longer run.
  for (int k = 0; k < std::min(samples.count + samples_in_line, most); k += samples_in_line)
    __builtin_prefetch(spoke.samples + samples.first + std::min(k, samples.count));
}

void spread_spokes(const Spokes& spokes, const GriddingWeights& weights, Extent rows,
                   std::complex<float>* cells, std::size_t pitch) {
  const std::int64_t top = rows.first - (gridding_taps - 1);
  const std::int64_t row_origin = spokes.origin - top * (std::int64_t{1} << gridding_fraction_bits);
  const auto weights_at = [&](std::int64_t place) {
    return weights.at[static_cast<std::uint32_t>(place) >> (gridding_fraction_bits - gridding_phase_bits)];
  };
  for (std::size_t index = 0; index < spokes.all.size(); ++index) {
    const Spoke& coming = spokes.all[std::min(index + spokes_ahead, spokes.all.size() - 1)];
    prefetch(coming, samples_between(spokes, coming, top, rows.end()));
    const Spoke spoke = spokes.all[index];
    const Extent samples = samples_between(spokes, spoke, top, rows.end());
    for (int start = samples.first; start < samples.first + interleave; ++start) {
      std::int64_t column = spokes.origin + start * spoke.column_step;
      std::int64_t row = row_origin + start * spoke.row_step;
      for (int k = start; k < samples.end(); k += interleave) {
        std::complex<float>* first =
            cells + (row >> gridding_fraction_bits) * pitch + (column >> gridding_fraction_bits);
        spread_sample(spoke.samples[k], weights_at(column), weights_at(row), reinterpret_cast<float*>(first),
                      2 * pitch);
        column += interleave * spoke.column_step;
        row += interleave * spoke.row_step;
      }
    }
  }
}

// The number of values is a multiple of 8.
void multiply_spectra(float scale, std::span<const std::complex<float>> one, const std::complex<float>* other,
                      std::complex<float>* products) {
  const Cells tag;
  const auto factor = hn::Set(tag, scale);
  for (std::size_t k = 0; k < one.size(); k += hn::Lanes(tag)) {
    hn::Vec<Cells> a;
    hn::Vec<Cells> b;
    hn::Vec<Cells> c;
    hn::Vec<Cells> d;
    hn::LoadInterleaved2(tag, reinterpret_cast<const float*>(&one[k]), a, b);
    hn::LoadInterleaved2(tag, reinterpret_cast<const float*>(other + k), c, d);
    hn::StoreInterleaved2(hn::Mul(factor, hn::MulSub(a, c, hn::Mul(b, d))),
                          hn::Mul(factor, hn::MulAdd(a, d, hn::Mul(b, c))), tag,
                          reinterpret_cast<float*>(products + k));
  }
}

}  // namespace traygrid::fbp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::fbp {

HWY_EXPORT(spread_spokes);
HWY_EXPORT(multiply_spectra);

void spread_spokes(const Spokes& spokes, const GriddingWeights& weights, Extent rows,
                   std::complex<float>* cells, std::size_t pitch) {
  HWY_DYNAMIC_DISPATCH(spread_spokes)(spokes, weights, rows, cells, pitch);
}

void multiply_spectra(float scale, std::span<const std::complex<float>> one, const std::complex<float>* other,
                      std::complex<float>* products) {
  HWY_DYNAMIC_DISPATCH(multiply_spectra)(scale, one, other, products);
}

}  // namespace traygrid::fbp
#endif
