// Maps that a user brings, and maps and pictures for a user to take.
#pragma once

#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::cryoem {

// From the header alone; the pixel is 0 if it gives none. Throws bad_input unless the file is a cube.
Box box_of_map(const Files& files, const std::string& name);

// How a reference, be it a map or images, is brought to the particles' box.
struct ReferenceFit {
  Box own;  // Its box, with the pixel that it is taken to have.
  bool is_resampled = false;
  std::string warning;  // Empty if it fits as it is.

  // `given_pixel` overrules the pixel of `own`, which is 0 if its file gives none. Throws bad_input if
  // nothing tells how to fit it.
  static ReferenceFit of(const std::string& name, Box own, const Box& box, std::optional<double> given_pixel);
};

ReferenceFit fit_map(const Files& files, const std::string& name, const Box& box,
                     std::optional<double> given_pixel);

// The map in `box`, resampled about its centre as `fit_map` says.
Map read_map(const Files& files, const std::string& name, const Box& box, std::optional<double> given_pixel);

// Publishes a stored map as an MRC file under each of the names, and returns it.
Map publish_map(tg::Plan& plan, const std::vector<std::string>& names, const tg::Shared<Map>& stored,
                const Box& box, const std::vector<std::string>& labels = {});
void publish_map(tg::Plan& plan, const std::string& name, const Map& map, const Box& box);

// A PNG of square tiles, in rows of `across`, that is about `width` pixels wide.
std::vector<std::byte> tiles_png(std::span<const float> tiles, int side, int across, int width);
// These two give three tiles, across or along z, y and x.
std::vector<float> middle_sections(std::span<const float> map, int box);
std::vector<float> projections(std::span<const float> map, int box);

// These two make preview.png.
void preview_map(tg::Plan& plan, std::span<const float> map, const Box& box);
void preview_images(tg::Plan& plan, std::span<const float> images, const Box& box);

}  // namespace traygrid::cryoem
