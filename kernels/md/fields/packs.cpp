// The app that every recipe becomes, and what its packs do.
#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/binary_files.hpp"
#include "kernels/devices/stretches.hpp"
#include "kernels/md/fields/planning.hpp"
#include "kernels/md/fields/slab_sums.hpp"
#include "kernels/md/fields/summary.hpp"
#include "kernels/md/system/frame_packs.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int most_atoms_at_once = 500'000;  // Of the frames that are read side by side.

// Turns each of the pack's frames into `digest(placed frame)`, several at once, and gives those to `take` in
// order.
void digest_frames(const PackContext& context, const auto& digest, const auto& take) {
  const Run part = frames_of(context);
  const FrameReader read = open_frames(context.inputs, part);
  const Placing placing(context.made);
  const auto topology = find_param<std::string>(context.instructions, "selected-from");
  const Structure structure = topology ? read_structure(context.inputs, *topology) : Structure{};
  const auto place = [&](const Frame& frame) {
    PlacedFrame placed = placing.place(read(frame), frame);
    if (topology) {
      placed.chosen = match_atoms({structure, placed.positions, placed.cell},
                                  find_param<std::string>(context.params, "select").value());
    }
    return placed;
  };
  make_and_take(
      std::clamp(most_atoms_at_once / part.atoms, 1, context.device.threads()),
      static_cast<int>(part.frames.size()), [&](int frame) { return digest(place(part.frames[frame])); },
      take);
}

void find_bounds(std::span<const Term> terms, const PackContext& context) {
  const auto bound = [&](const PlacedFrame& frame) {
    Bounds bounds;
    for (const Term& term : terms) {
      if (frame.has(term.atom)) bounds.include(to_vector(frame.positions.at(term.atom)));
    }
    return bounds;
  };
  Bounds all;
  digest_frames(context, bound, [&](const Bounds& bounds) { all.join(bounds); });
  write_value(context.outputs, bounds_file(part_of(context)), all);
}

RawVector<double> sum_squares(SlabSums& sums, std::span<const Term> terms, std::size_t points, int threads) {
  std::vector<std::span<const Term>> groups;
  while (!terms.empty()) {
    const auto end =
        std::ranges::find_if(terms, [&](const Term& term) { return term.group != terms[0].group; });
    groups.emplace_back(terms.begin(), end);
    terms = {end, terms.end()};
  }
  RawVector<double> squares(points);
  fill_with_zeros(threads, squares);
  make_and_take(
      threads, static_cast<int>(groups.size()), [&](int group) { return sums.place(groups[group]); },
      [&](const std::vector<PlacedTerm>& placed) {
        sums.add(placed);
        sums.add_squares_to(squares);
      });
  return squares;
}

RawVector<double> sum_slab(Summation& summation, std::span<const Term> terms, const Layout& layout, int slab,
                           const PackContext& context) {
  SlabSums sums(summation, layout, slab, context.device.threads());
  if (layout.law == Law::squares)
    return sum_squares(sums, terms, layout.points(slab), context.device.threads());
  if (!context.instructions.contains("part")) {
    sums.add(sums.place(terms));
  } else {
    digest_frames(
        context, [&](const PlacedFrame& frame) { return sums.place(terms, frame); },
        [&](const std::vector<PlacedTerm>& placed) { sums.add(placed); });
  }
  return sums.take();
}

RawVector<double> merge_slab(const Layout& layout, int slab, const PackContext& context) {
  RawVector<double> sums(layout.points(slab));
  fill_with_zeros(context.device.threads(), sums);
  for (int part = 0; part < layout.parts; ++part) {
    const std::vector<float> values = read_values<float>(context.made, sums_file(slab, part));
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += values.at(i);
  }
  return sums;
}

RawVector<float> to_finite_floats(const RawVector<double>& sums, int threads) {
  RawVector<float> values(sums.size());
  for_each_stretch(threads, sums.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      values[i] = static_cast<float>(sums[i]);
      if (!std::isfinite(values[i]))
        throw unavailable("the sums are not finite: the input holds absurd numbers, or the device is faulty");
    }
  });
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
    terms_in_a_frame(field, field.grid.around(field.bounds));  // Both refuse what is too large.
    return field.files;
  }

  Plan plan(const PlanContext& context) override { return plan_field(recipe_, context); }

  void compute(const PackContext& context) override {
    const std::string job = find_param<std::string>(context.instructions, "task").value();
    if (job != task::merge && terms_.empty()) terms_ = read_values<Term>(context.made, terms_file);
    if (job == task::bound) return find_bounds(terms_, context);
    const auto layout = read_value<Layout>(context.made, layout_file);
    const int slab = static_cast<int>(find_param<double>(context.instructions, "slab").value());
    if (job == task::sum && !summation_) summation_ = make_summation(context.device);
    const RawVector<float> values =
        to_finite_floats(job == task::sum ? sum_slab(*summation_, terms_, layout, slab, context)
                                          : merge_slab(layout, slab, context),
                         context.device.threads());
    if (job == task::sum && layout.parts > 1)
      return write_values(context.outputs, sums_file(slab, part_of(context)), values);
    layout.file.write_piece(values, layout.planes(slab).first, context.outputs, layout.piece_file(slab),
                            context.device.threads());
    write_summary(layout, slab, values, context.outputs);
  }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    if (one.size() != other.size()) return false;
    if (is_bounds_file(name)) return read_values<double>(one) == read_values<double>(other);
    if (!is_text_piece(name)) return values_agree(read_values<float>(one), read_values<float>(other));
    const auto ours = read_text_piece(one);
    const auto theirs = read_text_piece(other);
    return ours && theirs && values_agree(*ours, *theirs);
  }

 private:
  Recipe recipe_;
  std::vector<Term> terms_;
  std::unique_ptr<Summation> summation_;
};

}  // namespace

std::unique_ptr<App> make_field_app(Recipe recipe) { return std::make_unique<FieldApp>(std::move(recipe)); }

}  // namespace traygrid::md::fields
