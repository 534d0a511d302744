// What a device supplies to the iterative methods: a projector, its adjoint, and sums over stacks of slices
// or of sinograms that stay in its memory.
//
// Conjugate gradients magnify rounding. So every device adds the same terms in the same order, whatever its
// threads and vectors, and whichever slices share a stack.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/apps/tomography/iterative/rays.hpp"
#include "kernels/devices/gpu/gpu.hpp"

namespace traygrid::fbp {

// Its values are [image][row][column], and lie in one of the two places.
struct Stack {
  Shape shape;
  std::vector<float> on_host;
  std::unique_ptr<GpuBuffer> on_gpu;
};

using Factors = std::vector<float>;  // One for each image of a stack.

class Algebra {
 public:
  virtual ~Algebra() = default;

  virtual Stack filled(Shape shape, float value) = 0;
  virtual void write(Stack& stack, int image, std::span<const float> values) = 0;
  virtual void read(const Stack& stack, int image, std::span<float> values) = 0;

  // These two replace what their second stack holds.
  virtual void project(const Stack& slices, Stack& sinograms) = 0;
  virtual void back_project(const Stack& sinograms, Stack& slices) = 0;

  // out = a x + b y, where `out` may be either.
  virtual void combine(Stack& out, const Factors& a, const Stack& x, const Factors& b, const Stack& y) = 0;
  // out = max(out, factor x), where `out` may be x.
  virtual void raise(Stack& out, float factor, const Stack& x) = 0;
  // Multiplies each image, pixel by pixel, with the one image of `weights`.
  virtual void weigh(Stack& out, const Stack& weights) = 0;
  // The sums of x y down each column, as [image][column].
  virtual std::vector<float> column_products(const Stack& x, const Stack& y) = 0;

  // The gradient is a pixel's right or lower neighbour less itself, and 0 at the last column or row. This
  // adds `steps` times that of x to the field (across, down), and then shortens its vectors to at most
  // `limits`.
  virtual void add_gradient(Stack& across, Stack& down, const Factors& steps, const Stack& x,
                            const Factors& limits) = 0;
  // The divergence is the gradient's adjoint, negated.
  virtual void add_divergence(Stack& out, const Stack& across, const Stack& down) = 0;
};

std::unique_ptr<Algebra> make_cpu_algebra(const Rays& rays, int threads);
std::unique_ptr<Algebra> make_gpu_algebra(const Rays& rays, Gpu& gpu);

// The device must outlive the result.
inline std::unique_ptr<Algebra> make_algebra(const Rays& rays, Device& device) {
  return device.gpu() != nullptr ? make_gpu_algebra(rays, *device.gpu())
                                 : make_cpu_algebra(rays, device.threads());
}

}  // namespace traygrid::fbp
