// The window is cut into slabs along z, and wide ones along y too, whose density stays in the cache. A
// Gaussian is the product of three factors, so an atom costs one multiply-add for a vector of voxels along x.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/md/density/moments.hpp"
#include "kernels/devices/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/density/cpu_moments.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h:
#include <hwy/aligned_allocator.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::density::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Voxels = hn::CappedTag<float, 16>;

class Slab {
 public:
  Slab(const Overlay& overlay, const Window& window)
      : overlay_(overlay),
        window_(window),
        lanes_(static_cast<int>(hn::Lanes(Voxels()))),
        row_floats_(hwy::RoundUpTo(window[0].size(), lanes_)),
        plane_floats_(row_floats_ * window[1].size()),
        density_(hwy::AllocateAligned<float>(plane_floats_ * window[2].size())) {
    if (!density_) throw std::bad_alloc();
    std::fill_n(density_.get(), plane_floats_ * window[2].size(), 0.0F);
    for (int axis = 0; axis < 3; ++axis) factors_[axis].resize(window[axis].size() + lanes_);
  }

  void add(const Gaussian& atom) {
    const Range planes = reached(2, atom.center[2], overlay_.reach);
    if (planes.size() <= 0) return;
    const Range rows = reached(1, atom.center[1], overlay_.reach);
    Range columns = reached(0, atom.center[0], overlay_.reach);
    if (rows.size() <= 0 || columns.size() <= 0) return;
    columns.first -= columns.first % lanes_;
    tabulate(0, atom.center[0], columns);
    tabulate(1, atom.center[1], rows);
    tabulate(2, atom.center[2], planes);
    for (int plane = planes.first; plane < planes.end; ++plane) {
      const float z = static_cast<float>(window_[2].first + plane) * overlay_.voxel[2] - atom.center[2];
      const float radius = std::sqrt(std::max(overlay_.reach * overlay_.reach - z * z, 0.0F));
      const Range disc = reached(1, atom.center[1], std::min(radius, overlay_.reach));
      add_to_plane(&density_[plane * plane_floats_], atom.weight * factors_[2][plane], disc, columns);
    }
  }

  Moments moments(std::span<const float> map) const {
    Moments moments{};
    for (int plane = 0; plane < window_[2].size(); ++plane) {
      for (int row = 0; row < window_[1].size(); ++row) {
        const std::size_t line =
            static_cast<std::size_t>(window_[2].first + plane) * overlay_.size[1] + window_[1].first + row;
        add_row(&density_[plane * plane_floats_ + row * row_floats_],
                &map[line * overlay_.size[0] + window_[0].first], moments);
      }
    }
    return moments;
  }

 private:
  // Gives the voxels within `reach` of `center`, counted from the window's first.
  Range reached(int axis, float center, float reach) const {
    const auto first_beyond = [&](float place) {
      const float steps = place / overlay_.voxel[axis] + static_cast<float>(1 - window_[axis].first);
      return static_cast<int>(std::clamp(steps, 0.0F, static_cast<float>(window_[axis].size())));
    };
    return {first_beyond(center - reach), first_beyond(center + reach)};
  }

  // Factors beyond the reach are zero, for their products could be subnormal, which is slow.
  void tabulate(int axis, float center, Range voxels) {
    const Voxels tag;
    const auto limit = hn::Set(tag, overlay_.reach * overlay_.reach);
    for (int i = voxels.first; i < voxels.end; i += lanes_) {
      const auto offset = hn::MulSub(hn::Iota(tag, window_[axis].first + i),
                                     hn::Set(tag, overlay_.voxel[axis]), hn::Set(tag, center));
      const auto squared = hn::Min(hn::Mul(offset, offset), limit);
      const auto factor = hn::Exp(tag, hn::Mul(squared, hn::Set(tag, -overlay_.decay)));
      hn::StoreU(hn::IfThenElseZero(hn::Lt(squared, limit), factor), tag, &factors_[axis][i]);
    }
  }

  void add_to_plane(float* plane, float weight, Range rows, Range columns) {
    const Voxels tag;
    const float* const across = factors_[1].data();
    const std::size_t row_floats = row_floats_;
    for (int column = columns.first; column < columns.end; column += lanes_) {
      const auto along = hn::Mul(hn::LoadU(tag, &factors_[0][column]), hn::Set(tag, weight));
      float* voxels = plane + rows.first * row_floats + column;
      for (int row = rows.first; row < rows.end; ++row, voxels += row_floats)
        hn::Store(hn::MulAdd(along, hn::Set(tag, across[row]), hn::Load(tag, voxels)), tag, voxels);
    }
  }

  void add_row(const float* densities, const float* values, Moments& moments) const {
    const Voxels tag;
    hn::Vec<Voxels> sums[moment_count];
    for (auto& sum : sums) sum = hn::Zero(tag);
    for (int column = 0; column < window_[0].size(); column += lanes_) {
      const auto any = hn::Load(tag, densities + column);
      const auto counts = hn::And(hn::FirstN(tag, std::min(window_[0].size() - column, lanes_)),
                                  hn::Ge(any, hn::Set(tag, overlay_.threshold)));
      const auto density = hn::IfThenElseZero(counts, any);
      const auto value = hn::IfThenElseZero(counts, hn::LoadU(tag, values + column));
      sums[0] = hn::Add(sums[0], hn::IfThenElseZero(counts, hn::Set(tag, 1)));
      sums[1] = hn::Add(sums[1], density);
      sums[2] = hn::Add(sums[2], value);
      sums[3] = hn::MulAdd(density, density, sums[3]);
      sums[4] = hn::MulAdd(value, value, sums[4]);
      sums[5] = hn::MulAdd(density, value, sums[5]);
    }
    for (int moment = 0; moment < moment_count; ++moment)
      moments[moment] += hn::GetLane(hn::SumOfLanes(tag, sums[moment]));
  }

  Overlay overlay_;
  Window window_;
  int lanes_;
  std::size_t row_floats_;
  std::size_t plane_floats_;
  hwy::AlignedFreeUniquePtr<float[]> density_;
  std::array<std::vector<float>, 3> factors_;  // They belong to the atom in hand.
};

Moments slab_moments(const Overlay& overlay, std::span<const float> map, std::span<const Gaussian> gaussians,
                     const Window& window) {
  Slab slab(overlay, window);
  for (const Gaussian& atom : gaussians) slab.add(atom);
  return slab.moments(map);
}

}  // namespace traygrid::md::density::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::density {

HWY_EXPORT(slab_moments);

Moments cpu_moments(const Overlay& overlay, std::span<const float> map, std::span<const Gaussian> gaussians,
                    const Window& window, int threads) {
  constexpr int slab_planes = 12;
  constexpr int most_voxels_in_a_plane = 1 << 15;  // So a thread holds 1.6 MB, however wide the map is.
  const std::vector<Range> slabs = split(window[2], slab_planes);
  const std::vector<Range> strips = split(window[1], std::max(1, most_voxels_in_a_plane / window[0].size()));
  std::vector<Moments> parts(slabs.size() * strips.size());
  parallel_for(threads, static_cast<int>(slabs.size()), [&](int slab, int /*thread*/) {
    const float low = static_cast<float>(slabs[slab].first) * overlay.voxel[2] - overlay.reach;
    const float high = static_cast<float>(slabs[slab].end) * overlay.voxel[2] + overlay.reach;
    std::vector<Gaussian> nearby;
    std::ranges::copy_if(gaussians, std::back_inserter(nearby), [&](const Gaussian& atom) {
      return low <= atom.center[2] && atom.center[2] <= high;
    });
    for (std::size_t strip = 0; strip < strips.size(); ++strip) {
      parts[slab * strips.size() + strip] =
          HWY_DYNAMIC_DISPATCH(slab_moments)(overlay, map, nearby, {window[0], strips[strip], slabs[slab]});
    }
  });
  Moments moments{};
  for (const Moments& part : parts) std::ranges::transform(moments, part, moments.begin(), std::plus());
  return moments;
}

}  // namespace traygrid::md::density
#endif
