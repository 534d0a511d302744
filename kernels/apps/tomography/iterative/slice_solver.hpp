// Runs an iterative method on one device, for as many slices at a time as suit it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/apps/tomography/iterative/solvers.hpp"

namespace traygrid::fbp {

// Some of the iterations. The state before and after them passes in pieces, slice by slice.
struct Run {
  Range iterations;
  std::function<void(std::span<float>)> load;        // It is not called if the run is the first.
  std::function<void(std::span<const float>)> save;  // It is empty if no run follows.
};

// These are summed over slices.
struct Misfit {
  double signal = 0;              // The squares of the sinograms.
  std::vector<double> residuals;  // The squares of the residual after each iteration.
};

class SliceSolver {
 public:
  // The slices that it gives are the middle `side` x `side` of the rays'. The device must outlive it.
  SliceSolver(Device& device, Rays rays, int side, Solving solving);

  // `sinograms` is [slice][view][column]. `slices` is [slice][row][column], or empty if they are not wanted
  // yet.
  Misfit solve(std::span<const float> sinograms, const Run& run, std::span<float> slices);

 private:
  void solve_batch(std::span<const float> sinograms, const Run& run, std::span<float> slices, Misfit& misfit);
  // Adds a sinogram to the problem, and gives the unit in which it is solved for.
  float pose(std::span<const float> sinogram, int image, Problem& problem) const;
  void crop(const Stack& solved, int image, float unit, std::span<float> slice);

  Rays rays_;
  int side_;
  Solving solving_;
  int batch_;
  std::unique_ptr<Algebra> algebra_;
  Sensitivity sensitivity_;
};

// What the state of one slice takes.
std::uint64_t state_bytes(const Rays& rays, Method method);
// What a SliceSolver takes of the host's memory at most, for so many slices.
std::uint64_t solver_bytes(const Rays& rays, Method method, int slices);

}  // namespace traygrid::fbp
