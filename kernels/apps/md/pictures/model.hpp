// The options that `surface` and `render` share, and the atoms that they show.
#pragma once

#include "kernels/apps/md/fields/placing.hpp"
#include "kernels/apps/md/pictures/meshing/density.hpp"

namespace traygrid::md::pictures {

// Says about how much memory it takes to mesh or draw so many atoms, in so many bricks.
inline double bytes_for(std::size_t atoms, double bricks) {
  constexpr double bytes_an_atom = 120;
  constexpr double bytes_a_brick = 32'000;
  return bytes_an_atom * static_cast<double>(atoms) + bytes_a_brick * bricks;
}

// It makes balls of any frame.
struct Model {
  std::vector<Ball> balls_in(std::vector<Position> positions, const Frame& frame) const;

  Selection atoms;
  std::vector<Ball> balls;  // Each of those has one, as it lies in the first frame.
  fields::Placing placing;
};

// Gives the structure, the app's `own` options, and then the shared ones.
std::vector<tg::Option> model_options(const std::vector<tg::Option>& own);

// Says in the system's warnings what it corrects.
Model read_model(const Params& params, const Files& inputs, System& system);

// No point of the surface has a coordinate beyond `bounds`.
Smoothing read_smoothing(const Params& params, std::span<const Ball> balls, const Bounds& bounds);
// Says within how many radii of the atoms' centres their surface lies.
double swelling_of(const Params& params, std::size_t atoms);
// Coarsens the grid toward `spacing`, as far as atoms do not fall through it.
void coarsen(Smoothing& smoothing, const Params& params, double spacing);

}  // namespace traygrid::md::pictures
