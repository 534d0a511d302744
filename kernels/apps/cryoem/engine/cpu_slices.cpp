// Reads planes out of a spectrum, and adds planes into one.
//
// Coordinates, transfer functions and sums take whole vectors of points. The lattice itself is touched one
// point at a time, four floats wide, which is quicker than a processor's gather instructions.
#include <algorithm>
#include <numeric>

#include "kernels/apps/cryoem/engine/cpu_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/cryoem/engine/cpu_slices.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This one must follow the two above.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::cryoem::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, Points::multiple>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr hn::RebindToSigned<Tag> whole_tag;
constexpr int lanes = static_cast<int>(hn::MaxLanes(tag));

constexpr int quad = 4;
using QuadTag = hn::CappedTag<float, quad>;
constexpr QuadTag quad_tag;
constexpr int quad_lanes = static_cast<int>(hn::MaxLanes(quad_tag));

// The lattice cells that a block of points falls in. A point with negative x stands as its mirror image.
struct alignas(64) Cells {
  int count;
  alignas(64) std::int32_t corner[block_points];  // The index of the cell's lowest point.
  std::int32_t layer[block_points];
  float x[block_points];  // Within the cell, from 0 to 1.
  float y[block_points];
  float z[block_points];
  float sign[block_points];  // -1 if mirrored, which conjugates the value.
};

struct alignas(64) Values {
  float real[block_points];
  float imaginary[block_points];
};

HWY_INLINE Vector all(float value) { return hn::Set(tag, value); }
HWY_INLINE Vector load(const float* values) { return hn::LoadU(tag, values); }
HWY_INLINE void store(Vector vector, float* values) { hn::StoreU(vector, tag, values); }
HWY_INLINE float total(Vector vector) { return hn::GetLane(hn::SumOfLanes(tag, vector)); }

template <typename V>
HWY_INLINE V blend(V low, V high, V fraction) {
  return hn::MulAdd(fraction, high - low, low);
}

HWY_INLINE int block_size(const Points& points, int first) {
  return std::min(block_points, points.count() - first);
}

HWY_INLINE Vector transfer(const Shot& shot, Vector x, Vector y) {
  const auto& [xx, xy, yy, quartic, constant] = shot.ctf;
  const Vector squared = x * x + y * y;
  const Vector phase =
      all(xx) * x * x + all(xy) * x * y + all(yy) * y * y + all(quartic) * squared * squared + all(constant);
  const Vector undamped = all(shot.gain) * hn::Sin(tag, phase);
  return shot.damping == 0 ? undamped : undamped * hn::Exp(tag, all(-shot.damping) * squared);
}

HWY_INLINE Vector weight_of(const Points& points, int index, Vector ctf) {
  return load(&points.weight[index]) / (all(1) + load(&points.ice[index]) * ctf * ctf);
}

HWY_INLINE Vector phase_of(const Shot& shot, Vector x, Vector y) {
  return all(shot.phase[0]) * x + all(shot.phase[1]) * y;
}

void locate(const Lattice& lattice, int layer, const Plane& plane, const Points& points, int first,
            Cells& cells) {
  cells.count = block_size(points, first);
  const auto whole = [](int value) { return hn::Set(whole_tag, value); };
  for (int i = 0; i < cells.count; i += lanes) {
    const auto along = [&](int axis) {
      return all(plane.across[axis]) * load(&points.x[first + i]) +
             all(plane.down[axis]) * load(&points.y[first + i]);
    };
    const Vector sign = hn::IfThenElse(hn::Lt(along(0), all(0)), all(-1), all(1));
    const auto split = [&](int axis, float* fractions) {
      const Vector place = sign * along(axis);
      store(place - hn::Floor(place), fractions + i);
      return hn::ConvertTo(whole_tag, hn::Floor(place));
    };
    const auto layers = split(2, cells.z) + whole(layer);
    const auto rows = layers * whole(lattice.rows()) + split(1, cells.y) + whole(lattice.reach);
    hn::StoreU(rows * whole(lattice.columns()) + split(0, cells.x), whole_tag, cells.corner + i);
    hn::StoreU(layers, whole_tag, cells.layer + i);
    store(sign, cells.sign + i);
  }
}

void read_slice(const SpectraView& model, int layer, const Plane& plane, const Points& points, int first,
                Values& slice) {
  Cells cells;
  locate(model.lattice, layer, plane, points, first, cells);
  const std::size_t row_step = static_cast<std::size_t>(model.lattice.columns()) * spectrum_floats;
  const std::size_t layer_step = row_step * model.lattice.rows();
  alignas(64) float edges[block_points * quad];  // The two ends of each cell's x edge.
  for (int i = 0; i < cells.count; ++i) {
    const float* corner = model.values + static_cast<std::size_t>(cells.corner[i]) * spectrum_floats;
    const auto y = hn::Set(quad_tag, cells.y[i]);
    for (int lane = 0; lane < quad; lane += quad_lanes) {
      const auto along_y = [&](const float* low) {
        return blend(hn::LoadU(quad_tag, low + lane), hn::LoadU(quad_tag, low + lane + row_step), y);
      };
      hn::StoreU(blend(along_y(corner), along_y(corner + layer_step), hn::Set(quad_tag, cells.z[i])),
                 quad_tag, edges + static_cast<std::size_t>(i) * quad + lane);
    }
  }
  for (int i = 0; i < cells.count; i += lanes) {
    Vector low_real;
    Vector low_imaginary;
    Vector high_real;
    Vector high_imaginary;
    hn::LoadInterleaved4(tag, edges + static_cast<std::size_t>(i) * quad, low_real, low_imaginary, high_real,
                         high_imaginary);
    store(blend(low_real, high_real, load(cells.x + i)), slice.real + i);
    store(blend(low_imaginary, high_imaginary, load(cells.x + i)) * load(cells.sign + i),
          slice.imaginary + i);
  }
}

// The image's values with the shot's shift undone, and its transfer function.
void read_image(const SpectraView& images, const Shot& shot, const Points& points, int first, Values& centred,
                float* ctf) {
  const Lattice& lattice = images.lattice;
  const float* layer = images.values + lattice.layer_points() * spectrum_floats * shot.image;
  for (int i = 0; i < block_size(points, first); i += lanes) {
    const Vector x = load(&points.x[first + i]);
    const Vector y = load(&points.y[first + i]);
    const Vector row = y + all(static_cast<float>(lattice.reach));
    const auto index = hn::ConvertTo(
        whole_tag, (row * all(static_cast<float>(lattice.columns())) + x) * all(spectrum_floats));
    const Vector real = hn::GatherIndex(tag, layer, index);
    const Vector imaginary = hn::GatherIndex(tag, layer + 1, index);
    const Vector cosine = hn::Cos(tag, phase_of(shot, x, y));
    const Vector sine = hn::Sin(tag, phase_of(shot, x, y));
    store(real * cosine + imaginary * sine, centred.real + i);
    store(imaginary * cosine - real * sine, centred.imaginary + i);
    store(transfer(shot, x, y), ctf + i);
  }
}

void project(const SpectraView& model, const Shot& shot, const Plane& plane, const Points& points,
             float* values) {
  Values slice;
  for (int first = 0; first < points.count(); first += block_points) {
    read_slice(model, shot.layer, plane, points, first, slice);
    for (int i = 0; i < block_size(points, first); i += lanes) {
      const Vector x = load(&points.x[first + i]);
      const Vector y = load(&points.y[first + i]);
      const Vector ctf = transfer(shot, x, y);
      const Vector gain = ctf * weight_of(points, first + i, ctf);
      const Vector cosine = gain * hn::Cos(tag, phase_of(shot, x, y));
      const Vector sine = gain * hn::Sin(tag, phase_of(shot, x, y));
      const Vector real = load(slice.real + i);
      const Vector imaginary = load(slice.imaginary + i);
      hn::StoreInterleaved2(real * cosine - imaginary * sine, real * sine + imaginary * cosine, tag,
                            values + static_cast<std::size_t>(first + i) * spectrum_floats);
    }
  }
}

void add_overlap(const Values& image, const float* ctf, const Values& slice, const Points& points, int first,
                 Overlap& sums) {
  Vector cross = all(0);
  Vector slope_x = all(0);
  Vector slope_y = all(0);
  Vector curvature = all(0);
  Vector model_power = all(0);
  Vector image_power = all(0);
  for (int i = 0; i < block_size(points, first); i += lanes) {
    const Vector x = load(&points.x[first + i]);
    const Vector y = load(&points.y[first + i]);
    const Vector weight = weight_of(points, first + i, load(ctf + i));
    const Vector image_real = load(image.real + i);
    const Vector image_imaginary = load(image.imaginary + i);
    const Vector real = load(ctf + i) * load(slice.real + i);
    const Vector imaginary = load(ctf + i) * load(slice.imaginary + i);
    const Vector in_phase = weight * (image_real * real + image_imaginary * imaginary);
    const Vector out_of_phase = weight * (image_imaginary * real - image_real * imaginary);
    cross += in_phase;
    slope_x += out_of_phase * x;
    slope_y += out_of_phase * y;
    curvature += in_phase * (x * x + y * y);
    model_power += weight * (real * real + imaginary * imaginary);
    image_power += weight * (image_real * image_real + image_imaginary * image_imaginary);
  }
  sums.cross += total(cross);
  sums.slope_x += total(slope_x);
  sums.slope_y += total(slope_y);
  sums.curvature += total(curvature) / 2;
  sums.model_power += total(model_power);
  sums.image_power += total(image_power);
}

void overlap(const SpectraView& model, const SpectraView& images, const Shot& shot,
             std::span<const Plane> planes, const Points& points, Overlap* overlaps) {
  Values image;
  Values slice;
  float ctf[block_points];
  for (int first = 0; first < points.count(); first += block_points) {
    read_image(images, shot, points, first, image, ctf);
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
      read_slice(model, shot.layer, planes[plane], points, first, slice);
      add_overlap(image, ctf, slice, points, first, overlaps[plane]);
    }
  }
}

// Makes a block's deposits but for their places: the image less the model's slice, if there is a model, times
// the transfer function, and in `gains` that function squared. Returns the difference's power. All are
// weighted.
float weigh_residual(const SpectraView& model, const SpectraView& images, const Shot& shot,
                     const Plane& plane, const Points& points, int first, Values& residual, float* gains) {
  Values slice{};
  read_image(images, shot, points, first, residual, gains);
  if (model.values != nullptr) read_slice(model, shot.layer, plane, points, first, slice);
  Vector power = all(0);
  for (int i = 0; i < block_size(points, first); i += lanes) {
    const Vector ctf = all(shot.scale) * load(gains + i);
    const Vector weight = all(shot.weight) * weight_of(points, first + i, load(gains + i));
    const Vector real = load(residual.real + i) - ctf * load(slice.real + i);
    const Vector imaginary = load(residual.imaginary + i) - ctf * load(slice.imaginary + i);
    store(weight * ctf * real, residual.real + i);
    store(weight * ctf * imaginary, residual.imaginary + i);
    store(weight * ctf * ctf, gains + i);
    power += weight * (real * real + imaginary * imaginary);
  }
  return total(power);
}

// Leaves each layer's start one place too far on, where filling the pile counts it up to the next layer's.
void make_room(const Lattice& lattice, const Shot& shot, std::span<const Plane> planes, const Points& points,
               Range part, Pile& pile) {
  pile.first_layer = shot.layer - (lattice.solid ? lattice.reach : 0);
  pile.starts.assign(lattice.solid ? lattice.rows() : 2, 0);
  Cells cells;
  for (int first = part.first; first < part.end; first += block_points) {
    for (const Plane& plane : planes) {
      locate(lattice, shot.layer, plane, points, first, cells);
      for (int i = 0; i < cells.count; ++i) ++pile.starts[cells.layer[i] - pile.first_layer + 1];
    }
  }
  std::exclusive_scan(pile.starts.begin(), pile.starts.end(), pile.starts.begin(), 0);
  pile.deposits.resize(std::max(pile.deposits.size(), planes.size() * part.size()));
}

double fill_pile(const SpectraView& model, const SpectraView& images, const Shot& shot,
                 std::span<const Plane> planes, const Points& points, Range part, Pile& pile) {
  make_room(model.lattice, shot, planes, points, part, pile);
  Values residual;
  float gains[block_points];
  Cells cells;
  double power = 0;
  for (int first = part.first; first < part.end; first += block_points) {
    power += weigh_residual(model, images, shot, planes[0], points, first, residual, gains);
    for (const Plane& plane : planes) {
      locate(model.lattice, shot.layer, plane, points, first, cells);
      for (int i = 0; i < cells.count; ++i) {
        pile.deposits[pile.starts[cells.layer[i] - pile.first_layer + 1]++] = {
            {residual.real[i], residual.imaginary[i] * cells.sign[i], gains[i], 0},
            cells.corner[i],
            cells.x[i],
            cells.y[i],
            cells.z[i]};
      }
    }
  }
  return power;
}

HWY_INLINE void add_to_face(const Deposit& deposit, float share, float* face, std::size_t row_step) {
  const auto x = hn::Set(quad_tag, deposit.x);
  const auto add = [&](auto value, float factor, float* to) {
    hn::StoreU(hn::MulAdd(value, hn::Set(quad_tag, factor), hn::LoadU(quad_tag, to)), quad_tag, to);
  };
  for (int lane = 0; lane < sum_floats; lane += quad_lanes) {
    const auto value = hn::LoadU(quad_tag, deposit.value + lane);
    for (int row = 0; row < 2; ++row) {
      const float factor = share * (row != 0 ? deposit.y : 1 - deposit.y);
      add(hn::NegMulAdd(value, x, value), factor, face + row * row_step + lane);
      add(value * x, factor, face + row * row_step + sum_floats + lane);
    }
  }
}

void add_to_layer(std::span<const Pile> piles, const SpectraView& sums, int layer) {
  const std::size_t row_step = static_cast<std::size_t>(sums.lattice.columns()) * sum_floats;
  const std::size_t layer_step = row_step * sums.lattice.rows();
  const auto corner_of = [&](const Deposit& deposit) {
    return sums.values + static_cast<std::size_t>(deposit.corner) * sum_floats;
  };
  for (const Pile& pile : piles) {
    for (const Deposit& deposit : pile.on(layer - 1))
      add_to_face(deposit, deposit.z, corner_of(deposit) + layer_step, row_step);
    for (const Deposit& deposit : pile.on(layer))
      add_to_face(deposit, 1 - deposit.z, corner_of(deposit), row_step);
  }
}

}  // namespace traygrid::cryoem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::cryoem::cpu {

HWY_EXPORT(project);
HWY_EXPORT(overlap);
HWY_EXPORT(fill_pile);
HWY_EXPORT(add_to_layer);

void project(const SpectraView& model, const Shot& shot, const Plane& plane, const Points& points,
             float* values) {
  HWY_DYNAMIC_DISPATCH(project)(model, shot, plane, points, values);
}

void overlap(const SpectraView& model, const SpectraView& images, const Shot& shot,
             std::span<const Plane> planes, const Points& points, Overlap* overlaps) {
  HWY_DYNAMIC_DISPATCH(overlap)(model, images, shot, planes, points, overlaps);
}

double fill_pile(const SpectraView& model, const SpectraView& images, const Shot& shot,
                 std::span<const Plane> planes, const Points& points, Range part, Pile& pile) {
  return HWY_DYNAMIC_DISPATCH(fill_pile)(model, images, shot, planes, points, part, pile);
}

void add_to_layer(std::span<const Pile> piles, const SpectraView& sums, int layer) {
  HWY_DYNAMIC_DISPATCH(add_to_layer)(piles, sums, layer);
}

}  // namespace traygrid::cryoem::cpu
#endif
