// The points at which a field is computed, and the options that choose them. Lengths are in Å.
#pragma once

#include <cstdint>

#include "common/base/params.hpp"
#include "kernels/formats/molecules/cell.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::md::fields {

constexpr double bohr = bohr_radius;
constexpr int most_points_along = 4096;

using GridSize = std::array<int, 3>;

struct Grid {
  std::uint64_t points() const { return static_cast<std::uint64_t>(size[0]) * size[1] * size[2]; }

  Vector origin{};  // The first point.
  double spacing = 1;
  GridSize size{1, 1, 1};
};

// A grid as far as the options settle it. The atoms settle the rest.
struct GridRequest {
  bool needs_bounds() const { return !origin || !size; }
  // Throws bad_input if the grid would be too large.
  Grid around(const Bounds& atoms) const;

  double spacing = 1;
  double padding = 0;
  std::optional<Vector> origin;
  std::optional<GridSize> size;
};

// --spacing, --padding, --origin and --size. The words say what the first two are by default.
std::vector<tg::Option> grid_options(std::string_view usual_spacing, std::string_view usual_padding);
GridRequest read_grid_request(const Params& params, double usual_spacing, double usual_padding);

}  // namespace traygrid::md::fields
