// A sphere of radius S at the offset d covers a cap of one of radius R: the points R u for which
//
//   u · d > (d² + R² - S²) / 2R
//
// Most patches of points are wholly covered after a few caps, and the rest need not be tried on them. Highway
// compiles this file once for each instruction set.
#include "kernels/apps/md/sasa/exposure.hpp"

#include <numbers>
#include <utility>

#include "kernels/apps/md/shared/gpu_neighbours.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/sasa/exposure.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::sasa::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A cap is d and then the right-hand side. They come in fours.
int count_uncovered(const float* points, std::span<const std::array<float, 4>> caps) {
  const hn::CappedTag<float, patch_points / 2> floats;
  const std::size_t lanes = hn::Lanes(floats);
  const auto zero = hn::Zero(floats);
  const float* const ys = points + sphere_points;
  const float* const zs = ys + sphere_points;
  std::size_t count = 0;
  for (std::size_t one = 0; one < sphere_points; one += 2 * lanes) {
    const auto one_x = hn::LoadU(floats, points + one);
    const auto one_y = hn::LoadU(floats, ys + one);
    const auto one_z = hn::LoadU(floats, zs + one);
    const auto next_x = hn::LoadU(floats, points + one + lanes);
    const auto next_y = hn::LoadU(floats, ys + one + lanes);
    const auto next_z = hn::LoadU(floats, zs + one + lanes);
    auto one_depth = zero;
    auto next_depth = zero;
    for (std::size_t first = 0; first < caps.size(); first += 4) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < 4; ++i) {
        const auto x = hn::Set(floats, caps[first + i][0]);
        const auto y = hn::Set(floats, caps[first + i][1]);
        const auto z = hn::Set(floats, caps[first + i][2]);
        const auto height = hn::Set(floats, caps[first + i][3]);
        one_depth =
            hn::Max(one_depth, hn::MulAdd(x, one_x, hn::MulAdd(y, one_y, hn::MulSub(z, one_z, height))));
        next_depth =
            hn::Max(next_depth, hn::MulAdd(x, next_x, hn::MulAdd(y, next_y, hn::MulSub(z, next_z, height))));
      }
      if (hn::AllTrue(floats, hn::Gt(hn::Min(one_depth, next_depth), zero))) break;
    }
    count += hn::CountTrue(floats, hn::Le(one_depth, zero)) + hn::CountTrue(floats, hn::Le(next_depth, zero));
  }
  return static_cast<int>(count);
}

}  // namespace traygrid::md::sasa::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::sasa {

HWY_EXPORT(count_uncovered);

namespace {

using Cap = std::array<float, 4>;

// They lie along Fibonacci's spiral, and are then put in order round each of a few bands. The result is
// [axis][point].
std::vector<float> spread_points() {
  std::vector<Vector> points(sphere_points);
  for (int i = 0; i < sphere_points; ++i) {
    const double z = (2.0 * i + 1) / int{sphere_points} - 1;
    const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
    points[i] = {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
  }
  auto band = points.begin();
  for (const std::ptrdiff_t patches : {3, 8, 10, 8, 3}) {
    const auto end = band + patches * patch_points;
    std::ranges::sort(band, end, {}, [](const Vector& point) { return std::atan2(point[1], point[0]); });
    band = end;
  }
  std::vector<float> columns(3 * points.size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = static_cast<float>(points[i % points.size()][i / points.size()]);
  return columns;
}

const std::vector<float>& unit_points() {
  static const std::vector<float> points = spread_points();
  return points;
}

// The large caps go first, since they end the search soonest.
void find_caps(const Search& frame, std::size_t atom, std::span<const int> near, std::span<const float> radii,
               std::vector<Cap>& caps, std::vector<Cap>& small_caps) {
  constexpr float large_cap = 0.4F;  // This is the squared cosine of its angle.
  const Neighbour centre = frame.centres[atom];
  const float radius = radii[atom];
  const float scale = 1 / (2 * radius);
  caps.resize(near.size() + 4);
  small_caps.resize(near.size());
  std::size_t large = 0;
  std::size_t small = 0;
  for (const int place : near) {
    const Neighbour other = frame.neighbours.all()[place];
    const float other_radius = radii[other.atom];
    const float x = other.x - centre.x;
    const float y = other.y - centre.y;
    const float z = other.z - centre.z;
    const float square = x * x + y * y + z * z;
    if (square < SAME_PLACE) {
      if (other_radius < radius || (other_radius == radius && std::cmp_greater_equal(other.atom, atom)))
        continue;
      caps.assign(4, Cap{0, 0, 0, -1});  // These cover every point.
      return;
    }
    const float height = (square + radius * radius - other_radius * other_radius) * scale;
    // These are numbers and not conditions, because a processor could not foresee the branches.
    const auto overlaps = static_cast<std::size_t>(height * std::abs(height) < square);
    const auto is_large = static_cast<std::size_t>(height * std::abs(height) < large_cap * square);
    caps[large] = small_caps[small] = {x, y, z, height};
    large += is_large;
    small += overlaps - is_large;
  }
  std::copy_n(small_caps.begin(), small, &caps[large]);
  std::fill_n(&caps[large + small], 4, Cap{0, 0, 0, 1});
  caps.resize((large + small + 3) / 4 * 4);
}

void count_on_cpu(tg::Pack& pack, std::span<const Search> frames, std::span<const float> radii,
                  std::span<int> counts) {
  constexpr std::size_t atoms_in_a_slice = 128;
  const std::size_t atoms = frames[0].centres.size();
  const std::size_t slices = (atoms + atoms_in_a_slice - 1) / atoms_in_a_slice;
  pack.parallel_for(static_cast<std::int64_t>(frames.size() * slices), [&](std::int64_t item) {
    const Search& frame = frames[item / slices];
    const std::size_t first = item % slices * atoms_in_a_slice;
    const Found found =
        frame.find(std::span(frame.centres).subspan(first, std::min(atoms_in_a_slice, atoms - first)));
    std::vector<Cap> caps;
    std::vector<Cap> small_caps;
    for (std::size_t i = 0; i < found.ranges.size(); ++i) {
      find_caps(frame, first + i, found.of(i), radii, caps, small_caps);
      counts[item / slices * atoms + first + i] =
          HWY_DYNAMIC_DISPATCH(count_uncovered)(unit_points().data(), caps);
    }
  });
}

struct GpuBuffers {
  tg::Buffer radii;
  tg::Buffer points;
  GpuNeighbours search{};
  tg::Buffer centres{};
  tg::Buffer counts{};
};

// The counts must be 0 at first.
void count_on_gpu(tg::Pack& pack, std::span<const Search> frames, const std::vector<float>& radii,
                  std::vector<int>& counts) {
  GpuBuffers& gpu = pack.kept([&] { return GpuBuffers{pack.upload(radii), pack.upload(unit_points())}; });
  const auto atoms = static_cast<int>(frames[0].centres.size());
  pack.refill(gpu.counts, counts);
  for (int frame = 0; frame < std::ssize(frames); ++frame) {
    gpu.search.fill(pack, frames[frame].neighbours);
    pack.refill(gpu.centres, frames[frame].centres);
    pack.launch("count_exposed", tg::Grid::covering(std::int64_t{atoms} * sphere_patches), gpu.search.boxes,
                gpu.search.starts, gpu.search.neighbours, gpu.centres, atoms, gpu.radii, gpu.points,
                frame * atoms, gpu.counts);
  }
  gpu.counts.read(counts);
}

}  // namespace

std::vector<int> count_exposed(tg::Pack& pack, std::span<const Search> frames,
                               const std::vector<float>& radii) {
  std::vector<int> counts(frames.size() * frames[0].centres.size());
  if (pack.has_gpu()) {
    count_on_gpu(pack, frames, radii, counts);
  } else {
    count_on_cpu(pack, frames, radii, counts);
  }
  return counts;
}

}  // namespace traygrid::md::sasa
#endif
