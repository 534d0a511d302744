#include "kernels/formats/molecules/neighbours.hpp"

#include <bit>
#include <numeric>

#include "common/base/error.hpp"

namespace traygrid::md {
namespace {

constexpr double clash_distance = 0.7;  // No bond is shorter.
constexpr double narrowest_box = 0.5;
constexpr double most_boxes_along = 1 << 22;  // A float holds a box's number exactly.
constexpr double places_for_a_neighbour = 4;
constexpr double most_images = 2e8;
// A point and the reach are rounded to single precision before their boxes are found.
constexpr double rounding_allowance = 1e-3;

// Gives the images of the atoms whose fractions lie `between` two, and that are in the `region`.
std::vector<Neighbour> gather_images(std::span<const Position> positions, std::span<const int> atoms,
                                     const Lattice& lattice, const Bounds& between, const Bounds& region) {
  const Vector cells = minus(between.high, between.low);
  const double expected = cells[0] * cells[1] * cells[2] * static_cast<double>(atoms.size());
  if (expected > most_images || std::ranges::max(cells) > most_images)
    throw bad_input(
        "the region holds too many periodic images of the atoms: check the cell, which is {:.3g} Å wide",
        lattice.width());
  std::vector<Neighbour> images;
  images.reserve(std::max(atoms.size(), static_cast<std::size_t>(1.1 * expected)));
  // An atom between these fractions is wanted where it is, and none of its images is.
  Bounds alone;
  for (int axis = 0; axis < 3; ++axis) {
    alone.low[axis] = std::max(between.low[axis], between.high[axis] - 0.999);
    alone.high[axis] = std::min(between.high[axis], between.low[axis] + 0.999);
  }
  for (const int atom : atoms) {
    const Vector position = to_vector(positions[atom]);
    const Vector fractions = lattice.fractions(position);
    if (alone.holds(fractions)) {
      if (region.holds(position))
        images.push_back({positions[atom][0], positions[atom][1], positions[atom][2], atom});
      continue;
    }
    Vector first{};
    std::array<int, 3> counts{};
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = std::ceil(between.low[axis] - fractions[axis]);
      const double last = std::floor(between.high[axis] - fractions[axis]);
      counts[axis] = static_cast<int>(std::min(last - first[axis], cells[axis])) + 1;
    }
    for (int k = 0; k < counts[2]; ++k) {
      for (int j = 0; j < counts[1]; ++j) {
        for (int i = 0; i < counts[0]; ++i) {
          const Vector image = plus(position, lattice.place({first[0] + i, first[1] + j, first[2] + k}));
          const auto [x, y, z] = to_position(image);
          if (region.holds(image)) images.push_back({x, y, z, atom});
        }
      }
    }
  }
  return images;
}

Bounds fractions_of(const Bounds& region, const Lattice& lattice) {
  Bounds fractions;
  for (const double x : {region.low[0], region.high[0]}) {
    for (const double y : {region.low[1], region.high[1]}) {
      for (const double z : {region.low[2], region.high[2]}) fractions.include(lattice.fractions({x, y, z}));
    }
  }
  return fractions;
}

// While there are too many places, the axis that has most of them gets fewer, which is a power of two.
Boxes boxes_for(const std::vector<Neighbour>& neighbours, double width) {
  Neighbour low = neighbours.empty() ? Neighbour{} : neighbours[0];
  Neighbour high = low;
  for (const Neighbour& each : neighbours) {
    low = {std::min(low.x, each.x), std::min(low.y, each.y), std::min(low.z, each.z)};
    high = {std::max(high.x, each.x), std::max(high.y, each.y), std::max(high.z, each.z)};
  }
  const Bounds bounds{{low.x, low.y, low.z}, {high.x, high.y, high.z}};
  std::array<BoxAxis, 3> axes{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto last =
        static_cast<int>(std::min((bounds.high[axis] - bounds.low[axis]) / width, most_boxes_along));
    axes[axis] = {.low = static_cast<float>(bounds.low[axis]), .last = last, .mask = -1, .size = last + 1};
  }
  const double most_places = places_for_a_neighbour * static_cast<double>(neighbours.size() + 1);
  while (1.0 * axes[0].size * axes[1].size * axes[2].size > most_places) {
    BoxAxis& longest = *std::ranges::max_element(axes, {}, &BoxAxis::size);
    longest.size = static_cast<int>(std::bit_floor<unsigned>(longest.size - 1));
    longest.mask = longest.size - 1;
  }
  return {.x = axes[0], .y = axes[1], .z = axes[2], .scale = static_cast<float>(1 / width), .reach = 0};
}

}  // namespace

Neighbours::Neighbours(std::span<const Position> positions, std::span<const int> atoms,
                       const Lattice& lattice, double reach)
    : reach_(reach) {
  const Bounds everywhere = Bounds{.low = {}, .high = {}}.widened(HUGE_VAL);
  sort(gather_images(positions, atoms, lattice, lattice.fractions_near_cell(reach + rounding_allowance),
                     everywhere),
       reach);
}

Neighbours::Neighbours(std::span<const Position> positions, std::span<const int> atoms,
                       const Lattice& lattice, double reach, const Bounds& region, double box_width)
    : reach_(reach) {
  const Bounds within_reach = region.widened(reach + rounding_allowance);
  sort(gather_images(positions, atoms, lattice, fractions_of(within_reach, lattice), within_reach),
       box_width);
}

void Neighbours::sort(const std::vector<Neighbour>& unsorted, double box_width) {
  boxes_ = boxes_for(unsorted, std::max(box_width, narrowest_box));
  boxes_.reach = static_cast<float>(reach_ + rounding_allowance);
  std::vector<int> places(unsorted.size());
  std::ranges::transform(unsorted, places.begin(), [&](const Neighbour& each) {
    return place_of(box_of(boxes_.x, each.x), box_of(boxes_.y, each.y), box_of(boxes_.z, each.z));
  });
  starts_.resize(boxes_.x.size * boxes_.y.size * boxes_.z.size + 1);
  for (const int place : places) ++starts_[place];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  // Each place fills from its end, which leaves its bound at its start.
  neighbours_.resize(unsorted.size());
  for (std::size_t i = unsorted.size(); i-- > 0;) neighbours_[--starts_[places[i]]] = unsorted[i];
}

bool Neighbours::has_near(const Vector& point) const {
  return find_stretch(to_position(point), to_position(point), [&](std::span<const Neighbour> stretch) {
    return std::ranges::any_of(stretch, [&](const Neighbour& each) { return is_near(point, each); });
  });
}

std::size_t count_clashes(std::span<const Position> positions, const std::optional<Cell>& cell,
                          std::span<const int> residues) {
  constexpr std::size_t most_tried = 20'000;
  std::vector<int> atoms(positions.size());
  std::iota(atoms.begin(), atoms.end(), 0);
  if (residues.empty()) residues = atoms;
  const Lattice lattice(cell);
  const Neighbours neighbours(positions, atoms, lattice, clash_distance);
  const std::size_t step = positions.size() / most_tried + 1;
  std::size_t found = 0;
  for (std::size_t atom = 0; atom < positions.size(); atom += step) {
    neighbours.for_each_near(lattice.wrapped(to_vector(positions[atom])), [&](const Neighbour& other) {
      found += residues[other.atom] == residues[atom] ? 0 : 1;
    });
  }
  return found * step / 2;
}

}  // namespace traygrid::md
