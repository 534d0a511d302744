// The three steps of the search over shifts and angles. In each, a vector holds neighbouring columns.
#include <algorithm>
#include <limits>

#include "kernels/apps/cryoem/engine/cpu_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/cryoem/engine/cpu_rings.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::cryoem::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, Points::multiple>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(tag);

constexpr int tile_rows = Multiplication::row_multiple;
constexpr std::ptrdiff_t panel_columns = Multiplication::column_multiple;
constexpr int panel_depth = 192;

// Sums a tile of four rows and two vectors in registers.
HWY_INLINE void multiply_tile(const Multiplication& shape, int rows, int depth, bool adds, const float* left,
                              const float* panel, float* product) {
  Vector sums[tile_rows][2];
#pragma GCC unroll tile_rows
  for (int row = 0; row < tile_rows; ++row) {
    const float* old = product + row * shape.product.stride;
    sums[row][0] = adds && row < rows ? hn::LoadU(tag, old) : hn::Zero(tag);
    sums[row][1] = adds && row < rows ? hn::LoadU(tag, old + lanes) : hn::Zero(tag);
  }
  for (int step = 0; step < depth; ++step, left += shape.left.stride, panel += panel_columns) {
    const Vector first = hn::Load(tag, panel);
    const Vector second = hn::Load(tag, panel + lanes);
#pragma GCC unroll tile_rows
    for (int row = 0; row < tile_rows; ++row) {
      sums[row][0] = hn::MulAdd(hn::Set(tag, left[row]), first, sums[row][0]);
      sums[row][1] = hn::MulAdd(hn::Set(tag, left[row]), second, sums[row][1]);
    }
  }
#pragma GCC unroll tile_rows
  for (int row = 0; row < tile_rows; ++row) {
    if (row >= rows) break;
    hn::StoreU(sums[row][0], tag, product + row * shape.product.stride);
    hn::StoreU(sums[row][1], tag, product + row * shape.product.stride + lanes);
  }
}

// The rows of `right` lie far apart, and would evict each other from the cache. So they are copied first.
void multiply_panel(const Multiplication& shape, const float* left, const float* right, float* product) {
  alignas(64) float panel[panel_depth * panel_columns];
  for (int first = 0; first < shape.depth; first += panel_depth) {
    const int depth = std::min(panel_depth, shape.depth - first);
    for (int step = 0; step < depth; ++step) {
      for (std::ptrdiff_t column = 0; column < panel_columns; column += lanes) {
        hn::Store(hn::LoadU(tag, right + (first + step) * shape.right.stride + column), tag,
                  panel + step * panel_columns + column);
      }
    }
    for (int row = 0; row < shape.rows; row += tile_rows) {
      for (std::ptrdiff_t column = 0; column < panel_columns; column += 2 * lanes) {
        multiply_tile(shape, shape.rows - row, depth, first > 0, left + first * shape.left.stride + row,
                      panel + column, product + row * shape.product.stride + column);
      }
    }
  }
}

// An image's last vector runs on into the next image's columns, which that then overwrites.
void fold_pair(const RingShape& shape, int images, int padded_points, int pair, const float* rings,
               const float* phases, float* folded) {
  const std::ptrdiff_t class_step = static_cast<std::ptrdiff_t>(shape.quarter) * shape.rings * shape.columns;
  const std::ptrdiff_t shifts = shape.padded_shifts();
  for (std::ptrdiff_t image = 0; image < images; ++image) {
    float* out = folded + static_cast<std::ptrdiff_t>(pair) * shape.columns + image * shape.shifts;
    for (std::ptrdiff_t shift = 0; shift < shape.shifts; shift += lanes) {
      Vector real[2];
      Vector imaginary[2];
#pragma GCC unroll 2
      for (int below = 0; below < 2; ++below) {
        const std::ptrdiff_t point = 2 * pair + below;
        const float* value = rings + (image * padded_points + point) * spectrum_floats;
        const Vector cosine = hn::LoadU(tag, phases + 2 * point * shifts + shift);
        const Vector sine = hn::LoadU(tag, phases + (2 * point + 1) * shifts + shift);
        real[below] = hn::Set(tag, value[0]) * cosine + hn::Set(tag, value[1]) * sine;
        imaginary[below] = hn::Set(tag, value[1]) * cosine - hn::Set(tag, value[0]) * sine;
      }
      hn::StoreU(real[0] + real[1], tag, out + shift);
      hn::StoreU(real[0] - real[1], tag, out + shift + class_step);
      hn::StoreU(imaginary[0] + imaginary[1], tag, out + shift + 2 * class_step);
      hn::StoreU(imaginary[0] - imaginary[1], tag, out + shift + 3 * class_step);
    }
  }
}

void find_column_peaks(const RingShape& shape, int references, const float* parts, float* heights,
                       float* places) {
  const std::ptrdiff_t angle_step = static_cast<std::ptrdiff_t>(references) * shape.columns;
  const std::ptrdiff_t class_step = angle_step * shape.quarter;
  for (std::ptrdiff_t column = 0; column < shape.columns; column += lanes) {
    Vector best = hn::Set(tag, std::numeric_limits<float>::lowest());
    Vector best_place = hn::Zero(tag);
    const auto consider = [&](Vector even, Vector odd, int place) {
      const auto higher = hn::Gt(even + hn::Abs(odd), best);
      const Vector turned = hn::IfThenElseZero(hn::Lt(odd, hn::Zero(tag)), hn::Set(tag, 2));
      best = hn::IfThenElse(higher, even + hn::Abs(odd), best);
      best_place = hn::IfThenElse(higher, hn::Set(tag, static_cast<float>(place)) + turned, best_place);
    };
    for (int j = 0; j < shape.quarter; ++j) {
      const auto part = [&](int kind) {
        return hn::LoadU(tag, parts + kind * class_step + j * angle_step + column);
      };
      consider(part(0) + part(1), part(2) + part(3), 4 * j);
      consider(part(0) - part(1), part(2) - part(3), 4 * j + 1);
    }
    hn::StoreU(best, tag, heights + column);
    hn::StoreU(best_place, tag, places + column);
  }
}

}  // namespace traygrid::cryoem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::cryoem::cpu {

HWY_EXPORT(multiply_panel);
HWY_EXPORT(fold_pair);
HWY_EXPORT(find_column_peaks);

void multiply_panel(const Multiplication& shape, const float* left, const float* right, float* product) {
  HWY_DYNAMIC_DISPATCH(multiply_panel)(shape, left, right, product);
}

void fold_pair(const RingShape& shape, int images, int padded_points, int pair, const float* rings,
               const float* phases, float* folded) {
  HWY_DYNAMIC_DISPATCH(fold_pair)(shape, images, padded_points, pair, rings, phases, folded);
}

void find_column_peaks(const RingShape& shape, int references, const float* parts, float* heights,
                       float* places) {
  HWY_DYNAMIC_DISPATCH(find_column_peaks)(shape, references, parts, heights, places);
}

}  // namespace traygrid::cryoem::cpu
#endif
