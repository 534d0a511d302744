// Draws atoms, as spheres or as their surface.
#pragma once

#include "kernels/apps/md/pictures/meshing/density.hpp"
#include "kernels/apps/md/pictures/tracing/camera.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md::pictures {

// It is all that the pictures of one job have in common.
struct Shot {
  Bounds bounds_of(std::span<const Ball> balls) const { return camera.bounds_of(balls, swelling); }

  Camera camera;
  View view{};
  Smoothing smoothing;
  double swelling = 1;  // What is drawn lies within so many radii of the atoms' centres.
};

// Gives a PNG file for each of the frames.
std::vector<std::vector<std::byte>> draw(tg::Pack& pack, const Shot& shot,
                                         std::span<const std::vector<Ball>> frames);

// Says whether two runs made the same picture, but for rays that graze an edge. It gives nothing for other
// files.
std::optional<bool> pictures_agree(const std::string& name, const Source& one, const Source& other);

}  // namespace traygrid::md::pictures
