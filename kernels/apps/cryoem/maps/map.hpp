// Maps in real space, as [z][y][x]. A 2D class is a map of one section.
#pragma once

#include "kernels/apps/cryoem/engine/engine.hpp"
#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

using Map = std::vector<float>;

// 1 up to `start`, and from there half a cosine down to 0.
float soft_edge(double place, double start, double width);

// Fades the map to nothing at `radius`, over the three voxels before it.
void keep_sphere(Map& map, int box, double radius, int threads = 1);

// The smallest box, of at most `box` pixels, in which a map of the frequencies below `radius` can be worked
// on.
int least_box(int box, int radius);

// What projections are read from: the padded spectrum of a map, or of `count` images, below `radius`.
Spectra model_of_map(Engine& engine, std::span<const float> map, int box, int radius);
Spectra model_of_images(Engine& engine, const Array& pixels, int count, int box, int radius);

// The particles' images without noise, from a model that reaches the Nyquist frequency.
std::vector<float> project_images(Engine& engine, const Spectra& model, std::span<const Particle> particles);

}  // namespace traygrid::cryoem
