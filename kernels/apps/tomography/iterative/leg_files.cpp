#include "kernels/apps/tomography/iterative/leg_files.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "kernels/formats/agreement.hpp"

namespace traygrid::fbp {
namespace {

constexpr const char* state_prefix = "state-";
constexpr const char* squares_prefix = "squares-";

std::string state_name(Range slab, int done) {
  return fmt::format("{}{}-{}", state_prefix, slab.first, done);
}
std::string squares_name(Range slab, int done) {
  return fmt::format("{}{}-{}", squares_prefix, slab.first, done);
}

// The file has a list of `1 + done` squares for each call of `solve`, and they are added up.
std::vector<double> read_squares(const Files& made, std::span<const Range> slabs, int done) {
  std::vector<double> sums(1 + done);
  for (const Range slab : slabs) {
    const std::vector<double> lists = read_values<double>(*made.open(squares_name(slab, done)));
    for (std::size_t i = 0; i < lists.size(); ++i) sums[i % sums.size()] += lists[i];
  }
  return sums;
}

}  // namespace

LegFiles::LegFiles(const Order& order, const Files& made, Outputs& outputs)
    : slab_(order.range),
      iterations_(order.progress.leg.iterations),
      hands_on_state_(order.progress.stage == Progress::Stage::iterating && !order.progress.leg.is_sample),
      made_(made),
      outputs_(outputs) {
  if (iterations_.first > 0) earlier_squares_ = read_squares(made, {&slab_, 1}, iterations_.first);
}

std::vector<std::string> LegFiles::needed_for(Range slab, const Leg& leg) {
  const int done = leg.iterations.first;
  if (done == 0) return {};
  return {state_name(slab, done), squares_name(slab, done)};
}

bool LegFiles::is_own(const std::string& name) {
  return name.starts_with(state_prefix) || name.starts_with(squares_prefix);
}

bool LegFiles::agree(const std::string& name, const Source& one, const Source& other) {
  constexpr Tolerance tolerance{.norm = 1e-3};
  return name.starts_with(state_prefix) ? floats_agree(one, other, tolerance)
                                        : doubles_agree(one, other, tolerance);
}

void LegFiles::solve(SliceSolver& solver, std::span<const float> sinograms, std::span<float> slices) {
  const auto state = iterations_.first > 0 ? made_.open(state_name(slab_, iterations_.first)) : nullptr;
  Run run{.iterations = iterations_};
  run.load = [&](std::span<float> values) {
    state->read(state_offset_, std::as_writable_bytes(values));
    state_offset_ += values.size_bytes();
  };
  if (hands_on_state_) {
    run.save = [this](std::span<const float> values) {
      write_values(outputs_, state_name(slab_, iterations_.end), values);
    };
  }
  const Misfit misfit = solver.solve(sinograms, run, slices);
  std::vector<double> squares = std::exchange(earlier_squares_, {});
  squares.resize(1 + iterations_.first);
  if (iterations_.first == 0) squares[0] = misfit.signal;
  squares.insert(squares.end(), misfit.residuals.begin(), misfit.residuals.end());
  write_values(outputs_, squares_name(slab_, iterations_.end), squares);
}

std::vector<double> read_residuals(const Files& made, std::span<const Range> slabs, int iterations) {
  const std::vector<double> squares = read_squares(made, slabs, iterations);
  std::vector<double> residuals(iterations);
  for (int done = 1; done <= iterations && squares[0] > 0; ++done)
    residuals[done - 1] = std::sqrt(squares[done] / squares[0]);
  return residuals;
}

}  // namespace traygrid::fbp
