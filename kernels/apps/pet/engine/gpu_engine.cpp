#include <map>

#include "common/base/error.hpp"
#include "kernels/apps/pet/engine/engine.hpp"
#include "kernels/apps/pet/engine/gpu_constants.h"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::embedded {
std::string_view pet_source();
std::string_view pet_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::pet {
namespace {

constexpr int fit_parts = 64 * group_threads;

struct GpuBatch final : Batch {
  GpuBatch(Gpu& gpu, std::span<const Ray> held, float sigmas_per_mm)
      : rays(gpu.allocate(held.size_bytes())),
        count(static_cast<int>(held.size())),
        sigmas_per_mm(sigmas_per_mm) {
    rays->write(0, std::as_bytes(held));
  }

  std::unique_ptr<GpuBuffer> rays;
  int count;
  float sigmas_per_mm;
};

int brick_floats(const Grid& grid) {
  return 8 * ((grid.size[0] + 1) / 2) * ((grid.size[1] + 1) / 2) * ((grid.size[2] + 1) / 2);
}

// A quarter of the memory is left to the desktop.
std::size_t spare_bytes(const Grid& grid, const GpuLimits& limits) {
  const std::size_t allowed = limits.memory_bytes / 4 * 3;
  const std::size_t needed = gpu_bytes(grid);
  if (needed > allowed) {
    throw unavailable(
        "an image of {} voxels needs {} MB on the GPU, which can spare {}: use fewer voxels, or --backend "
        "openmp",
        grid.voxels(), needed >> 20, allowed >> 20);
  }
  return allowed - needed;
}

class GpuEngine final : public Engine {
 public:
  GpuEngine(const Grid& grid, Gpu& gpu)
      : gpu_(gpu),
        grid_(grid),
        voxels_(static_cast<int>(grid.voxels())),
        room_rays_(std::min(most_kept_rays, spare_bytes(grid, gpu.limits()) / sizeof(Ray))),
        program_(gpu.load({embedded::pet_source(), embedded::pet_fatbin()})),
        bricks_(gpu.allocate(brick_floats(grid) * sizeof(float))),
        fits_(gpu.allocate(sizeof(float) * 2 * fit_parts)) {
    if (gpu.limits().group_threads < group_threads)
      throw unavailable("mlem needs a GPU with groups of {} threads: use --backend openmp",
                        int{group_threads});
    for (auto& volume : volumes_) volume = gpu.allocate(grid.voxels() * sizeof(float));
  }

  std::size_t room_rays() const override { return room_rays_; }
  std::unique_ptr<Batch> hold(std::span<const Ray> rays, float sigmas_per_mm) override {
    return std::make_unique<GpuBatch>(gpu_, rays, sigmas_per_mm);
  }

  void write(Volume volume, const Image& image) override {
    at(volume)->write(0, std::as_bytes(std::span(image)));
  }

  Image read(Volume volume) override {
    Image image(voxels_);
    at(volume)->read(0, std::as_writable_bytes(std::span(image)));
    return image;
  }

  void clear(Volume volume) override { launch("clear", voxels_, {at(volume), voxels_}); }

  Fit project(Volume volume, Batch& batch) override {
    const auto& held = static_cast<const GpuBatch&>(batch);
    const auto [nx, ny, nz] = grid_.size;
    launch("to_bricks", voxels_, {at(volume), bricks_.get(), nx, ny, nz});
    launch("project", held.count * ray_threads,
           {held.rays.get(), held.count, held.sigmas_per_mm, bricks_.get(), nx, ny, nz, least_integral});
    launch("sum_fit", fit_parts, {held.rays.get(), held.count, fits_.get(), fit_parts});
    std::vector<std::array<float, 2>> parts(fit_parts);
    fits_->read(0, std::as_writable_bytes(std::span(parts)));
    Fit fit;
    for (const auto& [rays, log_integrals] : parts) fit += {rays, log_integrals};
    return fit;
  }

  void back_project(const Batch& batch, Volume sums) override {
    const auto& held = static_cast<const GpuBatch&>(batch);
    const auto [nx, ny, nz] = grid_.size;
    launch("clear", brick_floats(grid_), {bricks_.get(), brick_floats(grid_)});
    launch("back_project", held.count * ray_threads,
           {held.rays.get(), held.count, held.sigmas_per_mm, bricks_.get(), nx, ny, nz});
    launch("add_bricks", voxels_, {bricks_.get(), at(sums), nx, ny, nz});
  }

  void convolve(Volume from, Volume to, int axis, const std::vector<float>& taps) override {
    std::unique_ptr<GpuBuffer>& held_taps = taps_[taps];
    if (!held_taps) held_taps = gpu_.upload(taps);
    const int stride = std::array{1, grid_.size[0], grid_.size[0] * grid_.size[1]}[axis];
    const int reach = static_cast<int>(taps.size()) - 1;
    launch("convolve", voxels_,
           {at(from), at(to), voxels_, grid_.size[axis], stride, held_taps.get(), reach});
  }

  void update(float factor) override {
    launch("update", voxels_,
           {at(Volume::image), at(Volume::sums), at(Volume::gains), voxels_, factor, least_activity});
  }

 private:
  GpuBuffer* at(Volume volume) const { return volumes_[static_cast<std::size_t>(volume)].get(); }

  void launch(const std::string& name, int threads, std::initializer_list<GpuArgument> arguments) {
    std::unique_ptr<GpuKernel>& kernel = kernels_[name];
    if (!kernel) kernel = program_->kernel(name);
    const int groups = (threads + group_threads - 1) / group_threads;
    gpu_.launch(*kernel, {.groups_x = groups, .group_threads = group_threads}, arguments);
  }

  Gpu& gpu_;
  Grid grid_;
  int voxels_;
  std::size_t room_rays_;
  std::unique_ptr<GpuProgram> program_;
  std::map<std::string, std::unique_ptr<GpuKernel>> kernels_;
  std::map<std::vector<float>, std::unique_ptr<GpuBuffer>> taps_;
  std::array<std::unique_ptr<GpuBuffer>, volume_count> volumes_;
  std::unique_ptr<GpuBuffer> bricks_;
  std::unique_ptr<GpuBuffer> fits_;
};

}  // namespace

std::size_t gpu_bytes(const Grid& grid) {
  return (volume_count * grid.voxels() + brick_floats(grid)) * sizeof(float) + batch_rays * sizeof(Ray);
}

std::unique_ptr<Engine> make_gpu_engine(const Grid& grid, Gpu& gpu) {
  return std::make_unique<GpuEngine>(grid, gpu);
}

}  // namespace traygrid::pet
