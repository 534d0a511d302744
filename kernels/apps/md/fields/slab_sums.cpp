#include "kernels/apps/md/fields/slab_sums.hpp"

#include <algorithm>
#include <utility>

#include "kernels/apps/md/fields/multilevel/multilevel.hpp"
#include "kernels/devices/stretches.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double contact_angstroms = 0.0005;  // Half the last decimal of a PQR file.
constexpr double farthest_steps = 1e15;       // Its square is still a float.

void for_each_image(const Lattice& lattice, const Vector& center, const Bounds& fractions,
                    const auto& visit) {
  const Vector own = lattice.fractions(center);
  std::array<std::int64_t, 3> first{};
  std::array<std::int64_t, 3> last{};
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = std::llround(std::ceil(fractions.low[axis] - own[axis]));
    last[axis] = std::llround(std::floor(fractions.high[axis] - own[axis]));
  }
  for (std::int64_t i = first[0]; i <= last[0]; ++i) {
    for (std::int64_t j = first[1]; j <= last[1]; ++j) {
      for (std::int64_t k = first[2]; k <= last[2]; ++k)
        visit(plus(center,
                   lattice.place({static_cast<double>(i), static_cast<double>(j), static_cast<double>(k)})));
    }
  }
}

}  // namespace

SlabSums::SlabSums(Summation& summation, const Layout& layout, int slab, int threads)
    : summation_(summation),
      layout_(layout),
      threads_(threads),
      values_(layout.points(slab)),
      sums_(values_.size()) {
  batch_.reserve(batch_terms());
  const Shape shape = layout.file.shape();
  const Range planes = layout.planes(slab);
  middle_ = {shape.images / 2, shape.rows / 2, shape.columns / 2};
  patch_ = {.first = {planes.first - middle_[0], -middle_[1], -middle_[2]},
            .size = {planes.size(), shape.rows, shape.columns}};
}

std::vector<PlacedTerm> SlabSums::place(std::span<const Term> terms, const PlacedFrame& frame) const {
  std::vector<PlacedTerm> near;
  near.reserve(terms.size());
  const auto add_at = [&](const Term& term, const Vector& center) {
    const PlacedTerm placed = place_one(term, center);
    if (placed.weight != 0 && (is_coulomb() || reaches(placed, patch_))) near.push_back(placed);
  };
  const Lattice lattice(frame.has_images ? frame.cell : std::nullopt);
  const Bounds reach = frame.has_images ? reach_in_cells(lattice, terms.front().width) : Bounds{};
  for (const Term& term : terms) {
    if (!frame.has(term.atom)) continue;
    const Vector center = frame.positions.empty() ? term.center : to_vector(frame.positions.at(term.atom));
    if (frame.has_images) {
      for_each_image(lattice, center, reach, [&](const Vector& image) { add_at(term, image); });
    } else {
      add_at(term, center);
    }
  }
  return near;
}

// In fractions of the cell's edges, where a Gaussian of this width must be to reach the slab.
Bounds SlabSums::reach_in_cells(const Lattice& lattice, double width) const {
  const Grid& grid = layout_.file.grid;
  Bounds bounds;
  for (int corner = 0; corner < 8; ++corner) {
    Vector point = grid.origin;
    for (int i = 0; i < 3; ++i) {
      const int step = middle_[i] + patch_.first[i] + (corner >> i & 1) * (patch_.size[i] - 1);
      point[layout_.file.axes()[i]] += step * grid.spacing;
    }
    bounds.include(lattice.fractions(point));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double margin = GAUSSIAN_REACH * width / lattice.cell().widths()[axis];
    bounds.low[axis] -= margin;
    bounds.high[axis] += margin;
  }
  return bounds;
}

// Steps count from the grid's middle, where single precision serves best, and alike for every slab.
PlacedTerm SlabSums::place_one(const Term& term, const Vector& center) const {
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

std::size_t SlabSums::batch_terms() const {
  return layout_.is_multilevel ? multilevel_batch_terms(values_.size(), layout_.file.grid.spacing)
                               : most_batch_terms;
}

float SlabSums::contact() const { return static_cast<float>(contact_angstroms / layout_.file.grid.spacing); }

void SlabSums::add(std::span<const PlacedTerm> terms) {
  while (!terms.empty()) {
    if (batch_.size() == batch_terms()) flush();
    const auto part = terms.first(std::min<std::size_t>(terms.size(), batch_terms() - batch_.size()));
    batch_.resize(batch_.size() + part.size());
    copy_values(threads_, part, std::span(batch_).last(part.size()).data());
    terms = terms.subspan(part.size());
  }
}

MultilevelSum SlabSums::prepare_grid(std::span<const Term> terms) const {
  RawVector<PlacedTerm> placed(terms.size());
  for_each_stretch(threads_, terms.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) placed[i] = place_one(terms[i], terms[i].center);
  });
  Patch whole = patch_;
  whole.first[0] = -middle_[0];
  whole.size[0] = layout_.file.shape().images;
  return {placed, whole, lattice_step(layout_.file.grid.spacing), threads_};
}

RawVector<float> SlabSums::take(const MultilevelSum& grid) {
  grid.sum(summation_, patch_, contact(), values_, threads_);
  return std::move(values_);
}

RawVector<float> SlabSums::take() {
  sum_batch();
  if (has_sums_) {
    for_each_stretch(threads_, sums_.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) values_[i] = static_cast<float>(total(i));
    });
  }
  return std::move(values_);
}

void SlabSums::add_squares_to(std::span<double> squares) {
  sum_batch();
  for_each_stretch(threads_, sums_.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) squares[i] += total(i) * total(i);
  });
  has_sums_ = false;
}

void SlabSums::flush() {
  sum_batch();
  for_each_stretch(threads_, sums_.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) sums_[i] = total(i);
  });
  has_sums_ = true;
}

void SlabSums::sum_batch() {
  if (batch_.empty()) {
    fill_with_zeros(threads_, values_);
  } else if (layout_.is_multilevel) {
    MultilevelSum(batch_, patch_, lattice_step(layout_.file.grid.spacing), threads_)
        .sum(summation_, patch_, contact(), values_, threads_);
  } else if (is_coulomb()) {
    summation_.coulomb(batch_, patch_, contact(), values_);
  } else {
    summation_.gaussians(batch_, patch_, values_);
  }
  batch_.clear();
}

}  // namespace traygrid::md::fields
