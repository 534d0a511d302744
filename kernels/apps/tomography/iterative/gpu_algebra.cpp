// The host's side of algebra.cl. The Gpu cuts a long launch into short ones, by the work that each grid
// states.
#include <algorithm>
#include <map>
#include <string>

#include "kernels/apps/tomography/iterative/algebra.hpp"
#include "kernels/apps/tomography/iterative/constants.h"

namespace traygrid::embedded {
std::string_view fbp_iterative_source();
std::string_view fbp_iterative_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::fbp {
namespace {

static_assert(sizeof(ViewSteps) == 48, "algebra.cl has a twin of it");

int sharing(int images) { return std::min<int>(images, sharing_slices); }
int pixels_in(const Stack& stack) { return static_cast<int>(stack.shape.image_pixels()); }

// A buffer that only ever grows.
class GpuScratch {
 public:
  GpuBuffer* take(Gpu& gpu, std::size_t floats) {
    if (floats > floats_) {
      floats_ = 0;
      buffer_.reset();
      buffer_ = gpu.allocate(floats * sizeof(float));
      floats_ = floats;
    }
    return buffer_.get();
  }

 private:
  std::unique_ptr<GpuBuffer> buffer_;
  std::size_t floats_ = 0;
};

class GpuAlgebra final : public Algebra {
 public:
  GpuAlgebra(const Rays& rays, Gpu& gpu)
      : gpu_(gpu),
        side_(rays.side),
        views_(rays.views()),
        columns_(rays.columns()),
        program_(gpu.load({embedded::fbp_iterative_source(), embedded::fbp_iterative_fatbin()})),
        steps_(gpu.upload(steps_of(rays))),
        gains_(gpu.upload(rays.gains)) {}

  Stack filled(Shape shape, float value) override {
    Stack stack{.shape = shape, .on_gpu = gpu_.allocate(shape.pixels() * sizeof(float))};
    for_each_pixel("fill", shape, {stack.on_gpu.get(), pixels_in(stack), value});
    return stack;
  }
  void write(Stack& stack, int image, std::span<const float> values) override {
    stack.on_gpu->write(image * values.size_bytes(), std::as_bytes(values));
  }
  void read(const Stack& stack, int image, std::span<float> values) override {
    stack.on_gpu->read(image * values.size_bytes(), std::as_writable_bytes(values));
  }

  void project(const Stack& slices, Stack& sinograms) override {
    const int images = slices.shape.images;
    const GpuBuffer* turned = copy_.take(gpu_, slices.shape.pixels());
    for_each_tile("transpose", slices.shape, 1, {turned, slices.on_gpu.get(), side_});
    for_each_tile("project", {divide_up(images, sharing_slices), views_, columns_}, side_ * sharing(images),
                  {sinograms.on_gpu.get(), slices.on_gpu.get(), turned, images, side_, steps_.get(), views_,
                   gains_.get(), columns_});
  }

  void back_project(const Stack& sinograms, Stack& slices) override {
    const int images = slices.shape.images;
    const GpuBuffer* weighted = copy_.take(gpu_, sinograms.shape.pixels());
    for_each_pixel("multiply", sinograms.shape,
                   {weighted, pixels_in(sinograms), sinograms.on_gpu.get(), gains_.get(), columns_});
    for_each_tile("back_project", {divide_up(images, sharing_slices), side_, side_}, views_ * sharing(images),
                  {slices.on_gpu.get(), weighted, images, side_, steps_.get(), views_, columns_});
  }

  void combine(Stack& out, const Factors& a, const Stack& x, const Factors& b, const Stack& y) override {
    for_each_pixel("combine", out.shape,
                   {out.on_gpu.get(), pixels_in(out), send(a, b), x.on_gpu.get(), y.on_gpu.get()});
  }

  void raise(Stack& out, float factor, const Stack& x) override {
    for_each_pixel("raise_values", out.shape, {out.on_gpu.get(), pixels_in(out), factor, x.on_gpu.get()});
  }

  void weigh(Stack& out, const Stack& weights) override {
    for_each_pixel(
        "multiply", out.shape,
        {out.on_gpu.get(), pixels_in(out), out.on_gpu.get(), weights.on_gpu.get(), pixels_in(out)});
  }

  std::vector<float> column_products(const Stack& x, const Stack& y) override {
    const Shape shape{x.shape.images, 1, x.shape.columns};
    std::vector<float> sums(shape.pixels());
    GpuBuffer* buffer = copy_.take(gpu_, sums.size());
    for_each_pixel("column_products", shape,
                   {buffer, shape.columns, x.shape.rows, x.on_gpu.get(), y.on_gpu.get()});
    buffer->read(0, std::as_writable_bytes(std::span(sums)));
    return sums;
  }

  void add_gradient(Stack& across, Stack& down, const Factors& steps, const Stack& x,
                    const Factors& limits) override {
    for_each_pixel("add_gradient", x.shape,
                   {across.on_gpu.get(), down.on_gpu.get(), side_, send(steps, limits), x.on_gpu.get()});
  }

  void add_divergence(Stack& out, const Stack& across, const Stack& down) override {
    for_each_pixel("add_divergence", out.shape,
                   {out.on_gpu.get(), side_, across.on_gpu.get(), down.on_gpu.get()});
  }

 private:
  struct SizedKernel {
    std::unique_ptr<GpuKernel> kernel;
    int threads = 0;
  };

  const SizedKernel& kernel(const std::string& name) {
    constexpr int most_threads = 256;
    SizedKernel& found = kernels_[name];
    if (!found.kernel) {
      found.kernel = program_->kernel(name);
      found.threads = std::min(most_threads, gpu_.max_group_threads(*found.kernel));
    }
    return found;
  }

  void for_each_pixel(const std::string& name, Shape shape, std::initializer_list<GpuArgument> arguments) {
    const auto& [code, threads] = kernel(name);
    gpu_.launch(*code, {divide_up(static_cast<int>(shape.image_pixels()), threads), shape.images, threads},
                arguments);
  }

  // Each thread adds up so many `terms`.
  void for_each_tile(const std::string& name, Shape shape, int terms,
                     std::initializer_list<GpuArgument> arguments) {
    const auto& [code, threads] = kernel(name);
    const int width = std::min<int>(tile_width, threads);
    const int tiles = divide_up(shape.columns, width) * divide_up(shape.rows, threads / width);
    gpu_.launch(*code, {tiles, shape.images, threads, static_cast<double>(terms)}, arguments);
  }

  // Gives a buffer with a pair of factors for each image.
  const GpuBuffer* send(const Factors& first, const Factors& second) {
    std::vector<float> pairs;
    for (std::size_t image = 0; image < first.size(); ++image)
      pairs.insert(pairs.end(), {first[image], second[image]});
    GpuBuffer* buffer = factors_.take(gpu_, pairs.size());
    buffer->write(0, std::as_bytes(std::span(pairs)));
    return buffer;
  }

  Gpu& gpu_;
  int side_;
  int views_;
  int columns_;
  std::unique_ptr<GpuProgram> program_;
  std::map<std::string, SizedKernel> kernels_;
  std::unique_ptr<GpuBuffer> steps_;
  std::unique_ptr<GpuBuffer> gains_;
  GpuScratch copy_;
  GpuScratch factors_;
};

}  // namespace

std::unique_ptr<Algebra> make_gpu_algebra(const Rays& rays, Gpu& gpu) {
  return std::make_unique<GpuAlgebra>(rays, gpu);
}

}  // namespace traygrid::fbp
