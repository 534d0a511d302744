#include "kernels/apps/cryoem/maps/map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/shots.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {

namespace {

// All points of an image's lattice, in its order, weighted so that the adjoint transform is the inverse.
Points lattice_points(const Lattice& lattice) {
  Points points;
  for (int y = -lattice.reach; y <= lattice.reach; ++y) {
    for (int x = 0; x <= lattice.reach; ++x) {
      const bool inside = x * x + y * y < lattice.reach * lattice.reach;
      points.add(inside ? x : 0, inside ? y : 0, inside ? mirror_count(x) / std::pow(lattice.box, 2) : 0);
    }
  }
  points.pad();
  return points;
}

}  // namespace

float soft_edge(double place, double start, double width) {
  if (place <= start) return 1;
  return place >= start + width
             ? 0
             : static_cast<float>(1 + std::cos(std::numbers::pi * (place - start) / width)) / 2;
}

void keep_sphere(Map& map, int box, double radius, int threads) {
  constexpr double edge_voxels = 3;
  const int first = -(box / 2);
  std::vector<float> by_square(3 * first * first + 1);
  for (std::size_t square = 0; square < by_square.size(); ++square)
    by_square[square] = soft_edge(std::sqrt(square), radius - edge_voxels, edge_voxels);
  const auto sections = static_cast<int>(map.size() / Box{box}.pixels());
  parallel_for(threads, sections, [&](int section, int /*thread*/) {
    const int z = section - sections / 2;
    float* voxel = &map[section * Box{box}.pixels()];
    for (int y = first; y < first + box; ++y) {
      for (int x = first; x < first + box; ++x) *voxel++ *= by_square[x * x + y * y + z * z];
    }
  });
}

int least_box(int box, int radius) {
  constexpr int multiple = 8;
  return std::min(box, std::max(smallest_box, (2 * radius + 1) / multiple * multiple + multiple));
}

Spectra model_of_map(Engine& engine, std::span<const float> map, int box, int radius) {
  Spectra model{Lattice::padded(box, radius, true)};
  Engine& volumes = engine.for_volumes();
  Transforms(volumes).forward(*upload(volumes, map), 1, model);
  if (&volumes == &engine) return model;
  Spectra moved{model.lattice, engine.allocate_raw(model.array->size())};
  copy(*model.array, *moved.array);
  return moved;
}

Spectra model_of_images(Engine& engine, const Array& pixels, int count, int box, int radius) {
  Spectra model{Lattice::padded(box, radius, false)};
  Transforms(engine).forward(pixels, count, model);
  return model;
}

std::vector<float> project_images(Engine& engine, const Spectra& model, std::span<const Particle> particles) {
  const Box box{model.lattice.box};
  const int count = static_cast<int>(particles.size());
  const Lattice lattice = Lattice::plain(box.size, box.nyquist(), false);
  const Points points = lattice_points(lattice);
  const std::size_t padded_floats = static_cast<std::size_t>(points.count()) * spectrum_floats;
  const auto values = engine.allocate(count * padded_floats);
  engine.project(model, shots_of(particles, model.lattice, {{}}), points, *values);

  const std::vector<float> padded = download(*values, values->size());
  std::vector<float> layers;
  for (std::size_t image = 0; image < particles.size(); ++image) {
    const auto layer =
        std::span(padded).subspan(image * padded_floats, lattice.layer_points() * spectrum_floats);
    layers.insert(layers.end(), layer.begin(), layer.end());
  }
  const auto pixels = engine.allocate(count * box.pixels());
  Transforms(engine).backward({lattice, upload(engine, layers)}, spectrum_floats, count, *pixels);
  return download(*pixels, pixels->size());
}

}  // namespace traygrid::cryoem
