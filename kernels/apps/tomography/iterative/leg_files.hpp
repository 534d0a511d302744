// What a pack of an iterative method takes over from its slab's last leg, and hands on: the state, as floats,
// and the squares of the sinograms and of the residual after each iteration so far, as doubles.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/apps/tomography/iterative/slice_solver.hpp"
#include "kernels/apps/tomography/progress.hpp"

namespace traygrid::fbp {

class LegFiles {
 public:
  // It may be used only within the pack whose files these are.
  LegFiles(const Order& order, const Files& made, Outputs& outputs);

  static std::vector<std::string> needed_for(Range slab, const Leg& leg);
  static bool is_own(const std::string& name);
  static bool agree(const std::string& name, const Source& one, const Source& other);

  // Takes the slab's next slices through the leg. The spans are as the solver has them.
  void solve(SliceSolver& solver, std::span<const float> sinograms, std::span<float> slices);

 private:
  Range slab_;
  Range iterations_;
  bool hands_on_state_;
  const Files& made_;
  Outputs& outputs_;
  std::uint64_t state_offset_ = 0;
  std::vector<double> earlier_squares_;
};

// The norm of these slabs' residual after each of so many iterations, as a share of their sinograms'.
std::vector<double> read_residuals(const Files& made, std::span<const Range> slabs, int iterations);

}  // namespace traygrid::fbp
