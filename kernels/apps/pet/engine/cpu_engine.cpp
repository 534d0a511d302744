// Threads share out the rays to project, and the planes to back-project. So no two add to the same sum, and
// their number changes nothing.
#include "kernels/apps/pet/engine/cpu_kernels.hpp"
#include "kernels/apps/pet/engine/engine.hpp"
#include "kernels/apps/pet/engine/gpu_constants.h"
#include "kernels/devices/raw_vector.hpp"
#include "kernels/devices/stretches.hpp"

namespace traygrid::pet {
namespace {

using cpu::PlaneShape;
using cpu::quad;
using cpu::RayPack;

// Most run along one of two axes. So a bundle has about 128 KB, which stay in the cache from plane to plane.
constexpr std::size_t run_rays = 8192;

struct Bundle {
  cpu::RayPacks rays() const { return {packs, first_sigmas, sigmas_per_mm}; }

  std::vector<RayPack> packs;
  float sigmas_per_mm = 0;
  std::vector<float> first_sigmas;
  std::vector<float> backgrounds;  // One for each lane, or none if no ray has any.
};

using Floats = RawVector<float>;

Bundle bundle_along(int axis, std::span<const Ray> rays, float sigmas_per_mm) {
  auto count = static_cast<std::size_t>(std::ranges::count(rays, axis, &Ray::axis));
  Bundle bundle{std::vector<RayPack>((count + RayPack::lanes - 1) / RayPack::lanes), sigmas_per_mm};
  if (sigmas_per_mm > 0) bundle.first_sigmas.resize(bundle.packs.size() * RayPack::lanes);
  for (const Ray& ray : rays) {
    if (ray.axis != axis) continue;
    RayPack& pack = bundle.packs[--count / RayPack::lanes];
    const std::size_t lane = count % RayPack::lanes;
    pack.u[lane] = ray.u;
    pack.du[lane] = ray.du;
    pack.v[lane] = ray.v;
    pack.dv[lane] = ray.dv;
    pack.first[lane] = ray.first;
    pack.end[lane] = ray.end;
    pack.step_mm[lane] = ray.step_mm;
    pack.weight[lane] = ray.weight;
    if (sigmas_per_mm > 0)
      bundle.first_sigmas[count] = static_cast<float>(ray.flight_code) / int{codes_per_sigma};
    if (ray.background_code == 0) continue;
    bundle.backgrounds.resize(bundle.packs.size() * RayPack::lanes);
    bundle.backgrounds[count] = ray.background();
  }
  return bundle;
}

struct CpuBatch final : Batch {
  CpuBatch(std::span<const Ray> rays, float sigmas_per_mm, int threads) {
    const std::size_t runs = (rays.size() + run_rays - 1) / run_rays;
    for (auto& along : bundles) along.resize(runs);
    parallel_for(threads, static_cast<int>(runs), [&](std::size_t run, int /*thread*/) {
      auto part = rays.subspan(run * run_rays).first(std::min(run_rays, rays.size() - run * run_rays));
      // Times of flight make rays short. If those of a pack lie side by side, it passes over most planes.
      std::vector<Ray> sorted;
      if (sigmas_per_mm > 0) {
        sorted.assign(part.begin(), part.end());
        std::ranges::stable_sort(sorted, {}, [](const Ray& ray) { return ray.first + ray.end; });
        part = sorted;
      }
      for (int axis = 0; axis < 3; ++axis) bundles[axis][run] = bundle_along(axis, part, sigmas_per_mm);
    });
    for (auto& along : bundles)
      std::erase_if(along, [](const Bundle& bundle) { return bundle.packs.empty(); });
  }

  std::array<std::vector<Bundle>, 3> bundles;  // By axis.
};

// Makes the rays' weights of their integrals.
Fit invert(const float* integrals, Bundle& bundle) {
  Fit fit;
  std::size_t ray = 0;
  for (RayPack& pack : bundle.packs) {
    for (int lane = 0; lane < RayPack::lanes; ++lane, ++ray, integrals += quad) {
      float integral = integrals[0] + integrals[1] + integrals[2] + integrals[3];
      const bool is_seen = integral > least_integral;
      if (!bundle.backgrounds.empty()) integral += bundle.backgrounds[ray];
      pack.weight[lane] = is_seen ? 1 / integral : 0;
      if (is_seen) fit += {1, std::log(integral)};
    }
  }
  return fit;
}

// Gives each voxel of `plane` the four sums that are meant for it.
void join_corners(const std::vector<float>& corners, PlaneShape shape, float* plane) {
  const std::size_t pitch = shape.pitch();
  for (std::size_t cell = pitch + 1; cell < shape.cells(); ++cell) {
    plane[cell] = corners[quad * cell] + corners[quad * (cell - pitch) + 1] + corners[quad * (cell - 1) + 2] +
                  corners[quad * (cell - pitch - 1) + 3];
  }
}

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Grid& grid, int threads) : grid_(grid), threads_(threads), corners_(threads) {}

  std::size_t room_rays() const override { return most_kept_rays; }
  std::unique_ptr<Batch> hold(std::span<const Ray> rays, float sigmas_per_mm) override {
    return std::make_unique<CpuBatch>(rays, sigmas_per_mm, threads_);
  }

  void write(Volume volume, const Image& image) override {
    copy_values(threads_, std::span(image), at(volume).data());
  }
  Image read(Volume volume) override { return {at(volume).begin(), at(volume).end()}; }
  void clear(Volume volume) override { fill_with_zeros(threads_, at(volume)); }

  Fit project(Volume volume, Batch& batch) override {
    Fit fit;
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<Bundle>& bundles = static_cast<CpuBatch&>(batch).bundles[axis];
      if (bundles.empty()) continue;
      const PlaneShape shape = shape_across(axis);
      resize_planes(2 * shape.cells() * (grid_.size[axis] + 1));
      fill_with_zeros(threads_, planes_);
      for_each_voxel(at(volume), axis, [&](float voxel, std::size_t cell) {
        planes_[2 * cell] = planes_[2 * (cell - shape.pitch()) + 1] = voxel;
      });
      fit += project_along(axis, bundles);
    }
    return fit;
  }

  void back_project(const Batch& batch, Volume sums) override {
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<Bundle>& bundles = static_cast<const CpuBatch&>(batch).bundles[axis];
      if (bundles.empty()) continue;
      const PlaneShape shape = shape_across(axis);
      resize_planes(shape.cells() * grid_.size[axis]);
      parallel_for(threads_, grid_.size[axis], [&](int plane, int thread) {
        corners_[thread].assign(quad * shape.cells(), 0);
        for (const Bundle& bundle : bundles)
          cpu::spread_in_plane(bundle.rays(), shape, plane, corners_[thread].data());
        join_corners(corners_[thread], shape, &planes_[plane * shape.cells()]);
      });
      for_each_voxel(at(sums), axis, [&](float& voxel, std::size_t cell) { voxel += planes_[cell]; });
    }
  }

  void convolve(Volume from, Volume to, int axis, const std::vector<float>& taps) override {
    const Floats& source = at(from);
    Floats& target = at(to);
    const std::ptrdiff_t width = grid_.size[0];
    const std::ptrdiff_t stride = std::array{std::ptrdiff_t{1}, width, width * grid_.size[1]}[axis];
    const auto reach = static_cast<int>(taps.size()) - 1;
    for_each_row([&](int y, int z, std::ptrdiff_t row) {
      std::fill_n(&target[row], width, 0);
      for (int shift = -reach; shift <= reach; ++shift) {
        const int neighbour = (axis == 1 ? y : z) + shift;
        const std::ptrdiff_t count = axis == 0 ? width - std::abs(shift) : width;
        if (axis == 0 ? count <= 0 : neighbour < 0 || neighbour >= grid_.size[axis]) continue;
        const std::ptrdiff_t first = row + (axis == 0 ? std::max(-shift, 0) : 0);
        cpu::add_scaled(&source[first + shift * stride], taps[std::abs(shift)],
                        std::span(target).subspan(first, count));
      }
    });
  }

  void update(float factor) override {
    Floats& image = at(Volume::image);
    const Floats& sums = at(Volume::sums);
    const Floats& gains = at(Volume::gains);
    for_each_row([&](int /*y*/, int /*z*/, std::ptrdiff_t row) {
      for (std::ptrdiff_t i = row; i < row + grid_.size[0]; ++i)
        image[i] = activity_of(factor * image[i] * sums[i], gains[i]);
    });
  }

 private:
  Floats& at(Volume volume) {
    Floats& image = volumes_[static_cast<std::size_t>(volume)];
    image.resize(grid_.voxels());
    return image;
  }

  // What they held is lost, and so not copied.
  void resize_planes(std::size_t floats) {
    planes_.clear();
    planes_.resize(floats);
  }

  PlaneShape shape_across(int axis) const { return {grid_.size[u_axis(axis)], grid_.size[v_axis(axis)]}; }

  void for_each_row(const auto& visit) const {
    parallel_for(threads_, grid_.size[2], [&](int z, int /*thread*/) {
      for (int y = 0; y < grid_.size[1]; ++y)
        visit(y, z, (std::ptrdiff_t{z} * grid_.size[1] + y) * grid_.size[0]);
    });
  }

  // Visits each voxel of `image` together with its cell in the planes across `axis`.
  void for_each_voxel(Floats& image, int axis, const auto& visit) {
    const PlaneShape shape = shape_across(axis);
    std::array<std::size_t, 3> strides{};
    strides[axis] = shape.cells();
    strides[u_axis(axis)] = 1;
    strides[v_axis(axis)] = shape.pitch();
    for_each_row([&](int y, int z, std::ptrdiff_t row) {
      const std::size_t first = shape.pitch() + 1 + y * strides[1] + z * strides[2];
      for (int x = 0; x < grid_.size[0]; ++x) visit(image[row + x], first + x * strides[0]);
    });
  }

  Fit project_along(int axis, std::span<Bundle> bundles) {
    const PlaneShape shape = shape_across(axis);
    std::vector<Fit> fits(bundles.size());
    parallel_for(threads_, static_cast<int>(fits.size()), [&](int item, int /*thread*/) {
      Bundle& bundle = bundles[item];
      std::vector<float> integrals(bundle.packs.size() * RayPack::lanes * quad);
      for (int plane = 0; plane < grid_.size[axis]; ++plane)
        cpu::sample_plane(&planes_[2 * shape.cells() * plane], shape, plane, bundle.rays(), integrals.data());
      fits[item] = invert(integrals.data(), bundle);
    });
    Fit total;
    for (const Fit& fit : fits) total += fit;
    return total;
  }

  Grid grid_;
  int threads_;
  std::array<Floats, volume_count> volumes_;
  Floats planes_;                            // A volume as planes across one axis.
  std::vector<std::vector<float>> corners_;  // Each thread's.
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const Grid& grid, int threads) {
  return std::make_unique<CpuEngine>(grid, threads);
}

}  // namespace traygrid::pet
