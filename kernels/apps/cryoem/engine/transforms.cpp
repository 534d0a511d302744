#include "kernels/apps/cryoem/engine/transforms.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace traygrid::cryoem {
namespace {

std::vector<float> taper_of(const Lattice& lattice) {
  std::vector<float> taper(lattice.box, 1);
  for (int index = 0; index < lattice.box && lattice.is_interpolated; ++index) {
    const int place = index - lattice.box / 2;
    const double angle = std::numbers::pi * place / lattice.period;
    if (place != 0) taper[index] = static_cast<float>(std::pow(angle / std::sin(angle), 2));
  }
  return taper;
}

// Along x, y and, for a volume, z.
std::vector<AxisPass> forward_passes(const Lattice& lattice, int images) {
  const int box = lattice.box;
  const int sections = lattice.solid ? box : images;
  const AxisPass::Side real_space{-(box / 2), box};
  const AxisPass::Side whole{-lattice.reach, lattice.rows()};
  const auto pass = [&](int outer, int inner, AxisPass::Side from, AxisPass::Side to) {
    return AxisPass{outer, inner, from, to, lattice.period, true, taper_of(lattice)};
  };
  std::vector passes{pass(sections * box, 1, {real_space.first, box, 1}, {0, lattice.columns()}),
                     pass(sections, lattice.columns(), real_space, whole)};
  if (lattice.solid) passes.push_back(pass(1, static_cast<int>(lattice.layer_points()), real_space, whole));
  return passes;
}

std::size_t floats_after(const AxisPass& pass) {
  return static_cast<std::size_t>(pass.outer) * pass.to.count * pass.inner * spectrum_floats;
}

AxisPass reversed(AxisPass pass, int from_floats = spectrum_floats) {
  std::swap(pass.from, pass.to);
  pass.from.floats = from_floats;
  pass.forward = false;
  return pass;
}

}  // namespace

void Transforms::forward(const Array& pixels, int images, Spectra& spectra) {
  const std::vector<AxisPass> passes = forward_passes(spectra.lattice, images);
  Array& result = reserve(engine_, spectra.array, spectra.lattice.points(images) * spectrum_floats);
  engine_.transform_axis(passes[0], pixels, reserve(engine_, after_x_, floats_after(passes[0])));
  if (!spectra.lattice.solid) return engine_.transform_axis(passes[1], *after_x_, result);
  engine_.transform_axis(passes[1], *after_x_, reserve(engine_, after_y_, floats_after(passes[1])));
  engine_.transform_axis(passes[2], *after_y_, result);
}

void Transforms::backward(const Spectra& spectra, int floats, int images, Array& pixels) {
  const std::vector<AxisPass> passes = forward_passes(spectra.lattice, images);
  Array& after_x = reserve(engine_, after_x_, floats_after(passes[0]));
  if (spectra.lattice.solid) {
    Array& after_y = reserve(engine_, after_y_, floats_after(passes[1]));
    engine_.transform_axis(reversed(passes[2], floats), *spectra.array, after_y);
    engine_.transform_axis(reversed(passes[1]), after_y, after_x);
  } else {
    engine_.transform_axis(reversed(passes[1], floats), *spectra.array, after_x);
  }
  engine_.transform_axis(reversed(passes[0]), after_x, pixels);
}

}  // namespace traygrid::cryoem
