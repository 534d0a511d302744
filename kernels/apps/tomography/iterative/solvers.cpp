#include "kernels/apps/tomography/iterative/solvers.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace traygrid::fbp {
namespace {

std::vector<float> first_image(Algebra& algebra, const Stack& stack) {
  std::vector<float> values(stack.shape.image_pixels());
  algebra.read(stack, 0, values);
  return values;
}

void invert(Algebra& algebra, Stack& sums) {
  constexpr float least_sum = 1e-6;
  std::vector<float> values = first_image(algebra, sums);
  for (float& value : values) value = value > least_sum ? 1 / value : 0;
  algebra.write(sums, 0, values);
}

// The words in which the methods are written.
class BasicSolver : public Solver {
 protected:
  explicit BasicSolver(const Problem& given) : problem(given), algebra(given.algebra) {}

  int count() const { return problem.sinograms.shape.images; }
  Factors all(float value) const {
    Factors factors(count(), value);
    return factors;
  }
  Stack new_slices() const {
    const Shape one = problem.sensitivity.pixel_weights.shape;
    return algebra.filled({count(), one.rows, one.columns}, 0);
  }
  Stack new_sinograms() const { return algebra.filled(problem.sinograms.shape, 0); }
  // This is the residual of slices that are 0.
  Stack copy_of_sinograms() const {
    Stack copy = new_sinograms();
    combine(copy, 1, problem.sinograms, 0, copy);
    return copy;
  }

  void combine(Stack& out, float a, const Stack& x, float b, const Stack& y) const {
    algebra.combine(out, all(a), x, all(b), y);
  }
  // out = max(out, factor x), if the slices are bounded.
  void bound(Stack& out, float factor, const Stack& x) const {
    if (problem.solving.is_bounded) algebra.raise(out, factor, x);
  }
  void find_residual(Stack& residual, const Stack& slices) const {
    algebra.project(slices, residual);
    combine(residual, 1, problem.sinograms, -1, residual);
  }
  std::vector<double> dot(const Stack& x, const Stack& y) const { return inner_products(algebra, x, y); }

  const Problem& problem;
  Algebra& algebra;
};

// x = max(0, x + C A' R (b - A x)), where R and C divide by the sums of A's rows and columns.
class Sirt final : public BasicSolver {
 public:
  explicit Sirt(const Problem& given) : BasicSolver(given) {}

  std::vector<Stack*> state() override { return {&slices_}; }
  void resume() override { find_residual(residual_, slices_); }

  const Stack& iterate(int /*index*/) override {
    algebra.weigh(residual_, problem.sensitivity.ray_weights);
    algebra.back_project(residual_, step_);
    algebra.weigh(step_, problem.sensitivity.pixel_weights);
    combine(slices_, 1, slices_, 1, step_);
    bound(slices_, 0, slices_);
    find_residual(residual_, slices_);
    return residual_;
  }

 private:
  Stack slices_ = new_slices();
  Stack step_ = new_slices();
  Stack residual_ = copy_of_sinograms();
};

// Conjugate gradients for the least squares, in a form that bears a bound. A step is the best mixture of the
// gradient and the last step, which without a bound is the usual one. It is cut off where it would pass zero,
// and then shortened if that fits better, so the residual never grows.
class Cgls final : public BasicSolver {
 public:
  explicit Cgls(const Problem& given) : BasicSolver(given) {}

  std::vector<Stack*> state() override { return {&slices_, &step_, &residual_, &projected_step_}; }

  const Stack& iterate(int /*index*/) override {
    find_gradient();
    choose_step();
    bound(step_, -1, slices_);
    algebra.project(step_, projected_step_);
    take_step();
    return residual_;
  }

 private:
  // Near the bound, the gradient counts only as far as a step of the usual length could follow it.
  void find_gradient() {
    constexpr float usual_step = 4;
    algebra.back_project(residual_, gradient_);
    combine(gradient_, usual_step / problem.sensitivity.curvature, gradient_, 0, gradient_);
    bound(gradient_, -1, slices_);
    algebra.project(gradient_, projected_gradient_);
  }

  // Solves the normal equations for the shares of the gradient g and the last step s in the residual r.
  //
  // An exact step would leave nothing but rounding errors of the slice's coarsest modes, and the next few
  // steps would magnify those to a hundredth of the slice. A step that falls a little short leaves more than
  // that.
  void choose_step() {
    constexpr double shortening = 0.999;
    constexpr double least_independence = 1e-6;
    const std::vector<double> gg = dot(projected_gradient_, projected_gradient_);
    const std::vector<double> gs = dot(projected_gradient_, projected_step_);
    const std::vector<double> ss = dot(projected_step_, projected_step_);
    const std::vector<double> gr = dot(projected_gradient_, residual_);
    const std::vector<double> sr = dot(projected_step_, residual_);
    Factors of_gradient = all(0);
    Factors of_step = all(0);
    for (int i = 0; i < count(); ++i) {
      const double determinant = gg[i] * ss[i] - gs[i] * gs[i];
      if (determinant > least_independence * gg[i] * ss[i]) {
        of_gradient[i] = static_cast<float>(shortening * (gr[i] * ss[i] - sr[i] * gs[i]) / determinant);
        of_step[i] = static_cast<float>(shortening * (sr[i] * gg[i] - gr[i] * gs[i]) / determinant);
      } else if (gg[i] > 0) {
        of_gradient[i] = static_cast<float>(shortening * gr[i] / gg[i]);
      }
    }
    algebra.combine(step_, of_gradient, gradient_, of_step, step_);
  }

  void take_step() {
    const std::vector<double> ss = dot(projected_step_, projected_step_);
    const std::vector<double> sr = dot(projected_step_, residual_);
    Factors shares = all(0);
    for (int i = 0; i < count(); ++i)
      shares[i] = static_cast<float>(ss[i] > 0 ? std::clamp(sr[i] / ss[i], 0.0, 1.0) : 0);
    algebra.combine(step_, shares, step_, all(0), step_);
    algebra.combine(projected_step_, shares, projected_step_, all(0), projected_step_);
    combine(slices_, 1, slices_, 1, step_);
    combine(residual_, 1, residual_, -1, projected_step_);
  }

  Stack slices_ = new_slices();
  Stack step_ = new_slices();
  Stack gradient_ = new_slices();
  Stack residual_ = copy_of_sinograms();
  Stack projected_step_ = new_sinograms();
  Stack projected_gradient_ = new_sinograms();
};

// Minimises |A x - b|^2 / 2 + weight * the sum of |gradient of x|, by the primal-dual method of Condat and Vu
// with Nesterov's acceleration. A scout takes ever longer steps, and the slices are a running mean of where
// it has been. The dual variable is a field of vectors, none longer than the weight.
class Tv final : public BasicSolver {
 public:
  explicit Tv(const Problem& given) : BasicSolver(given) {
    constexpr double dual_pace = 2;  // A jump of half the contrast takes a vector to its limit at once.
    for (const auto [derived, contrast] : given.tv_weights) {
      const double weight = given.solving.tv_factor * derived;
      weights_.push_back(static_cast<float>(weight));
      dual_steps_.push_back(static_cast<float>(contrast > 0 ? dual_pace * weight / contrast : 0));
    }
  }

  std::vector<Stack*> state() override { return {&slices_, &scout_, &across_, &down_, &residual_}; }
  void resume() override { find_residual(scout_residual_, scout_); }

  const Stack& iterate(int index) override {
    constexpr float gradient_norm_squared = 8;
    const float share = 2 / static_cast<float>(index + 2);
    Factors steps = dual_steps_;
    for (float& step : steps)
      step = 1 / (share * problem.sensitivity.curvature + gradient_norm_squared * step);

    combine(scout_residual_, share, scout_residual_, 1 - share, residual_);
    algebra.back_project(scout_residual_, next_);
    algebra.add_divergence(next_, across_, down_);
    algebra.combine(next_, steps, next_, all(1), scout_);
    bound(next_, 0, next_);

    combine(scout_, 2, next_, -1, scout_);
    algebra.add_gradient(across_, down_, dual_steps_, scout_, weights_);
    std::swap(scout_, next_);

    find_residual(scout_residual_, scout_);
    combine(slices_, share, scout_, 1 - share, slices_);
    combine(residual_, share, scout_residual_, 1 - share, residual_);
    return residual_;
  }

 private:
  Factors weights_;
  Factors dual_steps_;
  Stack slices_ = new_slices();
  Stack scout_ = new_slices();
  Stack next_ = new_slices();
  Stack across_ = new_slices();
  Stack down_ = new_slices();
  Stack residual_ = copy_of_sinograms();
  Stack scout_residual_ = copy_of_sinograms();
};

}  // namespace

// A'A has no negative entry, so the largest sum of one of its rows bounds its eigenvalues.
Sensitivity::Sensitivity(Algebra& algebra, const Rays& rays)
    : ray_weights(algebra.filled(rays.sinograms(1), 0)), pixel_weights(algebra.filled(rays.slices(1), 1)) {
  algebra.project(pixel_weights, ray_weights);
  algebra.back_project(ray_weights, pixel_weights);
  curvature = std::max(1.0F, std::ranges::max(first_image(algebra, pixel_weights)));
  algebra.back_project(algebra.filled(rays.sinograms(1), 1), pixel_weights);
  invert(algebra, ray_weights);
  invert(algebra, pixel_weights);
}

std::unique_ptr<Solver> make_solver(const Problem& problem) {
  if (problem.solving.method == Method::cgls) return std::make_unique<Cgls>(problem);
  if (problem.solving.method == Method::tv) return std::make_unique<Tv>(problem);
  return std::make_unique<Sirt>(problem);
}

std::vector<double> inner_products(Algebra& algebra, const Stack& x, const Stack& y) {
  const std::vector<float> of_columns = algebra.column_products(x, y);
  std::vector<double> sums;
  for (auto first = of_columns.begin(); first != of_columns.end(); first += x.shape.columns)
    sums.push_back(std::accumulate(first, first + x.shape.columns, 0.0));
  return sums;
}

Demands demands_of(Method method) {
  if (method == Method::cgls) return {.projections = 3, .state_slices = 2, .state_sinograms = 2};
  if (method == Method::tv) return {.projections = 2, .state_slices = 4, .state_sinograms = 1};
  return {.projections = 2, .state_slices = 1};
}

}  // namespace traygrid::fbp
