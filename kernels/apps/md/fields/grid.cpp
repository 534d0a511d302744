#include "kernels/apps/md/fields/grid.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/number_list.hpp"

namespace traygrid::md::fields {
namespace {

constexpr double most_points = 2e9;
constexpr double farthest = 1e6;

Vector parse_origin(const std::string& text) {
  const std::vector<double> numbers = parse_number_list(text);
  if (numbers.size() != 3 || std::ranges::any_of(numbers, [](double x) { return std::abs(x) > farthest; })) {
    throw bad_input("--origin must be three lengths within {:.0f} Å, such as -10,0,2.5, not '{}'", farthest,
                    excerpt(text))
        .in_field("params.origin");
  }
  return {numbers[0], numbers[1], numbers[2]};
}

GridSize checked_size(const Vector& counts, std::string_view way_out) {
  if (std::ranges::max(counts) > most_points_along || counts[0] * counts[1] * counts[2] > most_points) {
    throw bad_input(
        "the grid would have {} x {} x {} points, but the limits are {} along an axis and {:.0f} in all: {}",
        counts[0], counts[1], counts[2], most_points_along, most_points, way_out);
  }
  return {static_cast<int>(counts[0]), static_cast<int>(counts[1]), static_cast<int>(counts[2])};
}

GridSize parse_size(const std::string& text) {
  std::vector<double> counts = parse_number_list(text);
  if (counts.size() == 1) counts = {counts[0], counts[0], counts[0]};
  if (counts.size() != 3 ||
      std::ranges::any_of(counts, [](double n) { return n < 1 || n != std::floor(n); })) {
    throw bad_input("--size must count the points along x, y and z, such as 80,80,120, not '{}'",
                    excerpt(text))
        .in_field("params.size");
  }
  return checked_size({counts[0], counts[1], counts[2]}, "give a smaller --size");
}

}  // namespace

// An origin of our own choice is a multiple of the spacing, so that the grids of two jobs share their points.
Grid GridRequest::around(const Bounds& atoms) const {
  Grid grid{.spacing = spacing};
  Vector counts{};
  for (int axis = 0; axis < 3; ++axis) {
    const double middle = (atoms.low[axis] + atoms.high[axis]) / 2;
    const double first_step = size ? std::round(middle / spacing - ((*size)[axis] - 1) / 2.0)
                                   : std::floor((atoms.low[axis] - padding) / spacing);
    grid.origin[axis] = origin ? (*origin)[axis] : first_step * spacing;
    counts[axis] = std::ceil((atoms.high[axis] + padding - grid.origin[axis]) / spacing) + 1;
  }
  if (!size && std::ranges::min(counts) < 1)
    throw bad_input("--origin lies beyond all atoms: give --size as well").in_field("params.origin");
  grid.size =
      size ? *size : checked_size(counts, "widen --spacing, or choose a part with --origin and --size");
  return grid;
}

std::vector<tg::Option> grid_options(std::string_view usual_spacing, std::string_view usual_padding) {
  return {tg::number("spacing", "A", {0.001, 50},
                     fmt::format("between grid points, in Å; by default {}", usual_spacing)),
          tg::number(
              "padding", "A", {0, farthest},
              fmt::format("how far the grid reaches beyond the atoms, in Å; by default {}", usual_padding)),
          {.name = "origin",
           .placeholder = "X,Y,Z",
           .help = "the grid's first point, in Å; by default the grid encloses the atoms"},
          {.name = "size", .placeholder = "NX,NY,NZ", .help = "the number of points along each axis"}};
}

GridRequest read_grid_request(const Params& params, double usual_spacing, double usual_padding) {
  GridRequest request{.spacing = find_param<double>(params, "spacing").value_or(usual_spacing),
                      .padding = find_param<double>(params, "padding").value_or(usual_padding)};
  if (const auto text = find_param<std::string>(params, "origin")) request.origin = parse_origin(*text);
  if (const auto text = find_param<std::string>(params, "size")) request.size = parse_size(*text);
  return request;
}

}  // namespace traygrid::md::fields
