// The iterative methods, each written once for every device. They seek slices x whose projections A x are
// near the sinograms b, and begin at x = 0. Each slice of a stack is solved by itself.
#pragma once

#include <memory>
#include <vector>

#include "kernels/apps/tomography/iterative/algebra.hpp"
#include "kernels/apps/tomography/iterative/solving.hpp"
#include "kernels/apps/tomography/iterative/tv_weight.hpp"

namespace traygrid::fbp {

// What the methods need to know of A. It serves all slices.
struct Sensitivity {
  Sensitivity(Algebra& algebra, const Rays& rays);

  Stack ray_weights;    // One over the sum of each row of A, or 0 if that is empty.
  Stack pixel_weights;  // The same for each column.
  float curvature = 0;  // No eigenvalue of A'A is above it.
};

struct Problem {
  Algebra& algebra;
  const Sensitivity& sensitivity;
  Solving solving;
  Stack sinograms;
  std::vector<TvWeight> tv_weights;  // Only `tv` has them.
};

class Solver {
 public:
  virtual ~Solver() = default;
  // Another solver goes on exactly as this one would, if it is given these and told to `resume`. The first is
  // the slices.
  virtual std::vector<Stack*> state() = 0;
  virtual void resume() {}
  // Makes the iteration that has `index` others before it, and gives the residual b - A x after it.
  virtual const Stack& iterate(int index) = 0;
};

// The problem must outlive the result.
std::unique_ptr<Solver> make_solver(const Problem& problem);

// The sum of x y over each image.
std::vector<double> inner_products(Algebra& algebra, const Stack& x, const Stack& y);

// What a method needs for each slice. Its state is so many slices and sinograms.
struct Demands {
  int projections = 0;  // In an iteration, counting both directions.
  int state_slices = 0;
  int state_sinograms = 0;
};

Demands demands_of(Method method);

}  // namespace traygrid::fbp
