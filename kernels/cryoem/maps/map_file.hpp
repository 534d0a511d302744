// Maps that a user brings, and maps and pictures for a user to take.
#pragma once

#include "kernels/app.hpp"
#include "kernels/cryoem/maps/map.hpp"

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

inline std::string header_of(const std::string& name) { return name + ".header"; }

// Makes MRC files of files of raw floats, and preview.png of them.
Plan::Output publish_map(const std::string& name, const std::string& raw, std::span<const float> map,
                         const Box& box, Outputs& outputs);
Plan::Output publish_stack(const std::string& name, const std::string& raw, std::span<const float> images,
                           const Box& box, Outputs& outputs);
Plan::Output preview_map(std::span<const float> map, const Box& box, Outputs& outputs);
Plan::Output preview_images(std::span<const float> images, const Box& box, Outputs& outputs);

Plan::Output publish_text(const std::string& name, std::string_view text, Outputs& outputs);

}  // namespace traygrid::cryoem
