// Maps that a user brings, and maps and pictures for a user to take.
#pragma once

#include "kernels/app.hpp"
#include "kernels/cryoem/maps/map.hpp"

namespace traygrid::cryoem {

// From the header alone; the pixel is 0 if it gives none. Throws bad_input unless the file is a cube.
Box box_of_map(const Files& files, const std::string& name);

// Throws bad_input if `read_map` could not fit the map to `box`, and says what the user should know if it
// can.
std::optional<std::string> check_map(const Files& files, const std::string& name, const Box& box);

// A map of the same size is taken as it is. Any other is resampled, about its centre, by its pixel size.
Map read_map(const Files& files, const std::string& name, const Box& box);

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
