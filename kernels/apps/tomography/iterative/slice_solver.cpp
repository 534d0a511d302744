#include "kernels/apps/tomography/iterative/slice_solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/iterative/constants.h"

namespace traygrid::fbp {
namespace {

constexpr std::uint64_t most_host_bytes = std::uint64_t{1} << 30;
constexpr std::uint64_t most_batch_slices = 32;

std::uint64_t bytes_of(const Rays& rays, int slices, int sinograms) {
  return (rays.slices(slices).pixels() + rays.sinograms(sinograms).pixels()) * sizeof(float);
}

// Beside its state, a slice takes the method's steps, its sinogram and the projector's copies.
std::uint64_t bytes_a_slice(const Rays& rays, Method method) {
  return state_bytes(rays, method) + bytes_of(rays, 3, 3);
}

// The sensitivity, and one image on its way.
std::uint64_t bytes_for_all(const Rays& rays) { return bytes_of(rays, 2, 2); }

std::uint64_t slices_on_host(const Rays& rays, Method method) {
  return std::clamp<std::uint64_t>(most_host_bytes / bytes_a_slice(rays, method), 1, most_batch_slices);
}

// Half of the memory is left to the desktop, unless one slice needs it.
std::uint64_t slices_on_gpu(const Rays& rays, Method method, const GpuLimits& limits) {
  const std::uint64_t each = bytes_a_slice(rays, method);
  const std::uint64_t in_buffer = limits.buffer_bytes / std::max(bytes_of(rays, 1, 0), bytes_of(rays, 0, 1));
  if (in_buffer == 0 || each + bytes_for_all(rays) > limits.memory_bytes) {
    throw unavailable(
        "this GPU has too little free memory to iterate on slices of {} pixels: use another device",
        rays.side);
  }
  const std::uint64_t most = limits.takes_host_memory ? slices_on_host(rays, method) : most_batch_slices;
  return std::clamp<std::uint64_t>(limits.memory_bytes / 2 / each, 1, std::min(in_buffer, most));
}

// A processor takes just enough slices to keep its threads busy, since fewer stay in its cache.
int choose_batch(const Rays& rays, Method method, Device& device) {
  const std::uint64_t busy = std::uint64_t{2} * device.threads();
  const auto slices =
      static_cast<int>(device.gpu() != nullptr ? slices_on_gpu(rays, method, device.gpu()->limits())
                                               : std::min(slices_on_host(rays, method),
                                                          std::max<std::uint64_t>(sharing_slices, busy)));
  return slices > sharing_slices ? slices - slices % sharing_slices : slices;
}

// Calls `pass(stack, image, room for its values)`, in an order that does not depend on the batches.
void for_each_piece(Solver& solver, const auto& pass) {
  const std::vector<Stack*> state = solver.state();
  std::vector<float> values;
  for (int image = 0; image < state[0]->shape.images; ++image) {
    for (Stack* stack : state) {
      values.resize(stack->shape.image_pixels());
      pass(*stack, image, std::span(values));
    }
  }
}

}  // namespace

SliceSolver::SliceSolver(Device& device, Rays rays, int side, Solving solving)
    : rays_(std::move(rays)),
      side_(side),
      solving_(solving),
      batch_(choose_batch(rays_, solving.method, device)),
      algebra_(make_algebra(rays_, device)),
      sensitivity_(*algebra_, rays_) {}

Misfit SliceSolver::solve(std::span<const float> sinograms, const Run& run, std::span<float> slices) {
  const std::size_t sinogram_pixels = rays_.sinograms(1).pixels();
  const std::size_t slice_pixels = slices.empty() ? 0 : Shape{1, side_, side_}.pixels();
  Misfit misfit{.residuals = std::vector<double>(run.iterations.size())};
  for (const Range batch : split({0, static_cast<int>(sinograms.size() / sinogram_pixels)}, batch_)) {
    solve_batch(sinograms.subspan(batch.first * sinogram_pixels, batch.size() * sinogram_pixels), run,
                slices.subspan(batch.first * slice_pixels, batch.size() * slice_pixels), misfit);
  }
  return misfit;
}

void SliceSolver::solve_batch(std::span<const float> sinograms, const Run& run, std::span<float> slices,
                              Misfit& misfit) {
  const std::size_t pixels = rays_.sinograms(1).pixels();
  const int count = static_cast<int>(sinograms.size() / pixels);
  Problem problem{*algebra_, sensitivity_, solving_, algebra_->filled(rays_.sinograms(count), 0)};
  std::vector<float> units(count);
  for (int image = 0; image < count; ++image)
    units[image] = pose(sinograms.subspan(image * pixels, pixels), image, problem);
  const auto add_squares = [&](const Stack& stack, double& sum) {
    const std::vector<double> squares = inner_products(*algebra_, stack, stack);
    for (int image = 0; image < count; ++image) sum += squares[image] * units[image] * units[image];
  };
  add_squares(problem.sinograms, misfit.signal);

  const std::unique_ptr<Solver> solver = make_solver(problem);
  if (run.iterations.first > 0) {
    for_each_piece(*solver, [&](Stack& stack, int image, std::span<float> values) {
      run.load(values);
      algebra_->write(stack, image, values);
    });
    solver->resume();
  }
  for (int done = 0; done < run.iterations.size(); ++done)
    add_squares(solver->iterate(run.iterations.first + done), misfit.residuals[done]);
  if (run.save) {
    for_each_piece(*solver, [&](const Stack& stack, int image, std::span<float> values) {
      algebra_->read(stack, image, values);
      run.save(values);
    });
  }
  const std::size_t slice_pixels = slices.size() / count;
  for (int image = 0; image < count && !slices.empty(); ++image)
    crop(*solver->state()[0], image, units[image], slices.subspan(image * slice_pixels, slice_pixels));
}

// Line integrals may have any unit, so they are brought near 1, where their squares fit into a float. A power
// of two does that without rounding.
float SliceSolver::pose(std::span<const float> sinogram, int image, Problem& problem) const {
  std::vector<float> values(sinogram.begin(), sinogram.end());
  float largest = 0;
  for (float& value : values) {
    value -= static_cast<float>(solving_.air);
    largest = std::max(largest, std::abs(value));
  }
  const float unit = std::isnormal(largest) ? std::ldexp(1.0F, std::ilogb(largest)) : 1;
  for (float& value : values) value /= unit;
  if (solving_.method == Method::tv) problem.tv_weights.push_back(derive_tv_weight(values, rays_.columns()));
  for (auto view = values.begin(); view != values.end(); view += rays_.columns())
    std::transform(rays_.gains.begin(), rays_.gains.end(), view, view, std::multiplies());
  algebra_->write(problem.sinograms, image, values);
  return unit;
}

void SliceSolver::crop(const Stack& solved, int image, float unit, std::span<float> slice) {
  std::vector<float> whole(solved.shape.image_pixels());
  algebra_->read(solved, image, whole);
  const std::size_t side = side_;
  const std::size_t margin = rays_.side / 2 - side_ / 2;
  for (std::size_t row = 0; row < side; ++row) {
    std::ranges::transform(std::span(whole).subspan((margin + row) * rays_.side + margin, side),
                           &slice[row * side], [&](float value) { return value * unit; });
  }
}

std::uint64_t state_bytes(const Rays& rays, Method method) {
  const Demands demands = demands_of(method);
  return bytes_of(rays, demands.state_slices, demands.state_sinograms);
}

std::uint64_t solver_bytes(const Rays& rays, Method method, int slices) {
  return std::min<std::uint64_t>(slices, slices_on_host(rays, method)) * bytes_a_slice(rays, method) +
         bytes_for_all(rays);
}

}  // namespace traygrid::fbp
