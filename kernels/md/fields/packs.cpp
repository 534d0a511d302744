// The app that every recipe becomes, and what its packs do.
#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/md/fields/layout.hpp"
#include "kernels/md/fields/planning.hpp"
#include "kernels/md/fields/summary.hpp"
#include "kernels/md/fields/sums/summation.hpp"
#include "kernels/md/system/frame_packs.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double contact_angstroms = 0.0005;  // Half the last decimal of a PQR file.
constexpr double farthest_steps = 1e15;       // Its square is still a float.

// Adds up terms on one slab: in batches on the device, and the batches in double precision.
class SlabSums {
 public:
  SlabSums(Summation& summation, const Layout& layout, int slab)
      : summation_(summation), layout_(layout), values_(layout.points(slab)), sums_(values_.size()) {
    const Shape shape = layout.file.shape();
    const Range planes = layout.planes(slab);
    middle_ = {shape.images / 2, shape.rows / 2, shape.columns / 2};
    patch_ = {.first = {planes.first - middle_[0], -middle_[1], -middle_[2]},
              .size = {planes.size(), shape.rows, shape.columns}};
  }

  void add(const Term& term, const Vector& center) {
    const PlacedTerm placed = place(term, center);
    if (placed.weight != 0 && (is_coulomb() || reaches(placed, patch_))) batch_.push_back(placed);
    if (batch_.size() == most_batch_terms) flush();
  }

  // Of the terms since the last call.
  std::vector<double> take() {
    flush();
    return std::exchange(sums_, std::vector<double>(sums_.size()));
  }

 private:
  bool is_coulomb() const { return layout_.law == Law::coulomb; }

  // Steps count from the grid's middle, where single precision serves best, and alike for every slab.
  PlacedTerm place(const Term& term, const Vector& center) const {
    const Grid& grid = layout_.file.grid;
    PlacedTerm placed{
        .weight = static_cast<float>(term.weight / layout_.frames / (is_coulomb() ? grid.spacing : 1)),
        .scale = static_cast<float>(grid.spacing / term.width)};
    for (int i = 0; i < 3; ++i) {
      const int axis = layout_.file.axes()[i];
      const double steps = (center[axis] - grid.origin[axis]) / grid.spacing - middle_[i];
      placed.center[i] = static_cast<float>(std::clamp(steps, -farthest_steps, farthest_steps));
      placed.powers[i] = static_cast<float>(term.powers[axis]);
    }
    return placed;
  }

  void flush() {
    if (batch_.empty()) return;
    if (is_coulomb()) {
      summation_.coulomb(batch_, patch_, static_cast<float>(contact_angstroms / layout_.file.grid.spacing),
                         values_);
    } else {
      summation_.gaussians(batch_, patch_, values_);
    }
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += values_[i];
    batch_.clear();
  }

  Summation& summation_;
  const Layout& layout_;
  std::array<int, 3> middle_{};
  Patch patch_;
  std::vector<PlacedTerm> batch_;
  std::vector<float> values_;
  std::vector<double> sums_;
};

// Calls `visit(term, center)` for each term in each of the pack's frames.
void follow_terms(const PackContext& context, const auto& visit) {
  const std::vector<Term> terms = read_values<Term>(context.made, terms_file);
  const Trajectory part = frames_of(context);
  const FrameReader read = open_frames(context.inputs, part);
  for (const Frame& frame : part.frames) {
    const std::vector<Position> positions = read(frame);
    for (const Term& term : terms) visit(term, to_vector(positions.at(term.atom)));
  }
}

void find_bounds(const PackContext& context) {
  Bounds bounds;
  follow_terms(context, [&](const Term& /*term*/, const Vector& center) { bounds.include(center); });
  write_values(context.outputs, bounds_file(part_of(context)), std::array{bounds.low, bounds.high});
}

std::vector<double> sum_squares(SlabSums& sums, std::span<const Term> terms, std::size_t points) {
  std::vector<double> squares(points);
  for (const Term& term : terms) {
    sums.add(term, term.center);
    if (&term != &terms.back() && (&term + 1)->group == term.group) continue;
    const std::vector<double> group = sums.take();
    for (std::size_t i = 0; i < points; ++i) squares[i] += group[i] * group[i];
  }
  return squares;
}

std::vector<double> sum_slab(Summation& summation, const Layout& layout, int slab,
                             const PackContext& context) {
  SlabSums sums(summation, layout, slab);
  if (layout.frames > 1) {
    follow_terms(context, [&](const Term& term, const Vector& center) { sums.add(term, center); });
    return sums.take();
  }
  const std::vector<Term> terms = read_values<Term>(context.made, terms_file);
  if (layout.law == Law::squares) return sum_squares(sums, terms, layout.points(slab));
  for (const Term& term : terms) sums.add(term, term.center);
  return sums.take();
}

std::vector<double> merge_slab(const Layout& layout, int slab, const Files& made) {
  std::vector<double> sums(layout.points(slab));
  for (int part = 0; part < layout.parts; ++part) {
    const std::vector<float> values = read_values<float>(made, sums_file(slab, part));
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += values.at(i);
  }
  return sums;
}

std::vector<float> to_finite_floats(const std::vector<double>& sums) {
  std::vector<float> values(sums.begin(), sums.end());
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw unavailable("the sums are not finite: the input holds absurd numbers, or the device is faulty");
  return values;
}

// Far from the atoms, and in an orbital's node, a slab holds nothing but rounding. Hence the floor.
bool values_agree(std::span<const float> one, std::span<const float> other) {
  constexpr float share_of_largest = 1e-4F;
  constexpr float floor = 2e-6F;
  float largest = 0;
  for (const float value : one) largest = std::max(largest, std::abs(value));
  const float tolerance = share_of_largest * largest + floor;
  return std::isfinite(tolerance) &&
         std::ranges::equal(one, other, [&](float a, float b) { return std::abs(a - b) <= tolerance; });
}

class FieldApp final : public App {
 public:
  explicit FieldApp(Recipe recipe) : recipe_(std::move(recipe)) {}

  AppDescription describe() const override { return recipe_.description; }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    const Field field = recipe_.read(params, inputs);
    field.grid.around(field.bounds);  // Refuses a grid that is too large.
    return field.files;
  }

  Plan plan(const PlanContext& context) override { return plan_field(recipe_, context); }

  void compute(const PackContext& context) override {
    const std::string job = find_param<std::string>(context.instructions, "task").value();
    if (job == task::bound) return find_bounds(context);
    const auto layout = read_value<Layout>(context.made, layout_file);
    const int slab = static_cast<int>(find_param<double>(context.instructions, "slab").value());
    if (job == task::sum && !summation_) summation_ = make_summation(context.device);
    const std::vector<float> values =
        to_finite_floats(job == task::sum ? sum_slab(*summation_, layout, slab, context)
                                          : merge_slab(layout, slab, context.made));
    if (job == task::sum && layout.parts > 1)
      return write_values(context.outputs, sums_file(slab, part_of(context)), values);
    layout.file.write_piece(values, layout.planes(slab).first, context.outputs, layout.piece_file(slab));
    write_summary(layout, slab, values, context.outputs);
  }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    if (one.size() != other.size()) return false;
    if (is_bounds_file(name)) return read_values<Vector>(one) == read_values<Vector>(other);
    if (!is_text_piece(name)) return values_agree(read_values<float>(one), read_values<float>(other));
    const auto ours = read_text_piece(one);
    const auto theirs = read_text_piece(other);
    return ours && theirs && values_agree(*ours, *theirs);
  }

 private:
  Recipe recipe_;
  std::unique_ptr<Summation> summation_;
};

}  // namespace

std::unique_ptr<App> make_field_app(Recipe recipe) { return std::make_unique<FieldApp>(std::move(recipe)); }

}  // namespace traygrid::md::fields
