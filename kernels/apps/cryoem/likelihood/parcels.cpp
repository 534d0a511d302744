#include "kernels/apps/cryoem/likelihood/parcels.hpp"

#include <algorithm>
#include <numbers>

namespace traygrid::cryoem {

std::uint64_t HalfSums::bytes_of_half(const Lattice& lattice) {
  return static_cast<std::uint64_t>(static_cast<double>(Sums::bytes(lattice)) * Rounded::bytes_a_float /
                                    sizeof(float));
}

// Values and weights are of unlike sizes, and so are rounded apart.
HalfSums::Stored HalfSums::stored() const {
  Stored stored;
  std::vector<std::complex<float>> values;
  std::vector<float> weights;
  for (int half = 0; half < 2; ++half) {
    for (const std::vector<Sums::Sum>& layer : halves[half]) {
      values.resize(layer.size());
      weights.resize(layer.size());
      std::ranges::transform(layer, values.begin(), &Sums::Sum::value);
      std::ranges::transform(layer, weights.begin(), &Sums::Sum::weight);
      stored[half].push_back({Rounded::of(floats_of(values)), Rounded::of(weights)});
    }
  }
  return stored;
}

HalfSums HalfSums::restored(const Stored& stored) {
  HalfSums sums;
  for (int half = 0; half < 2; ++half) {
    for (const StoredLayer& layer : stored[half]) {
      const std::vector<float> values = layer.values.floats();
      const std::vector<float> weights = layer.weights.floats();
      std::vector<Sums::Sum>& own =
          sums.halves[half].emplace_back(std::min(weights.size(), values.size() / 2));
      for (std::size_t i = 0; i < own.size(); ++i) own[i] = {{values[2 * i], values[2 * i + 1]}, weights[i]};
    }
  }
  return sums;
}

bool HalfSums::agree(const HalfSums& one, const HalfSums& other) {
  const Stored ours = one.stored();
  const Stored theirs = other.stored();
  Distance values;
  Distance weights;
  for (int half = 0; half < 2; ++half) {
    if (ours[half].size() != theirs[half].size()) return false;
    for (std::size_t layer = 0; layer < ours[half].size(); ++layer) {
      values.add(ours[half][layer].values, theirs[half][layer].values);
      weights.add(ours[half][layer].weights, theirs[half][layer].weights);
    }
  }
  return values.is_within(refinement_tolerance) && weights.is_within(refinement_tolerance);
}

std::uint64_t Reference::bytes(int radius) {
  const double points = 2 * std::numbers::pi / 3 * std::pow(radius, 3);
  return static_cast<std::uint64_t>(points * spectrum_floats * Rounded::bytes_a_float);
}

Reference Reference::of(Engine& engine, const Map& map, int box, int radius) {
  return {radius, map.size() > Box{box}.pixels(), Spectrum::of_map(engine, map, box, radius).rounded()};
}

Spectrum Reference::in_box(int box) const {
  return Spectrum(spectrum, Lattice::plain(2 * radius, radius, solid)).in_box(box);
}

// The radius follows the resolution, which jumps where a curve crosses its threshold.
bool Reference::agree(const Reference& one, const Reference& other) {
  const auto within = [radius = std::min(one.radius, other.radius)](const Reference& reference) {
    return reference.in_box(2 * radius).rounded();
  };
  Distance distance;
  distance.add(within(one), within(other));
  return distance.is_within(refinement_tolerance);
}

// The transforms are made in the least box that holds the frequencies, where that is padded as the images'
// is.
Spectra model_of(Workshop& shop, std::span<const Reference> classes, int box, int radius) {
  Engine& engine = shop.engine();
  const bool solid = classes[0].solid;
  int size = least_box(box, std::max(radius, classes[0].radius));
  if (Lattice::padded(size, radius, solid).period != 2 * size) size = box;
  Spectra model;
  if (!solid) {
    std::vector<float> pixels;
    for (const Reference& each : classes)
      std::ranges::copy(each.in_box(size).pixels(shop.host()), std::back_inserter(pixels));
    model = model_of_images(engine, *upload(engine, pixels), static_cast<int>(classes.size()), size, radius);
  } else if (classes.size() == 1) {
    model = model_of_map(engine, classes[0].in_box(size).pixels(engine), size, radius);
  } else {
    model.lattice = Lattice::padded(size, radius, true);
    const std::size_t floats = model.lattice.points(1) * spectrum_floats;
    model.array = engine.allocate_raw(floats * classes.size());
    for (std::size_t i = 0; i < classes.size(); ++i)
      copy(*model_of_map(engine, classes[i].in_box(size).pixels(engine), size, radius).array, *model.array,
           i * floats);
  }
  model.lattice = model.lattice.in_box(box);
  model.lattice.classes = static_cast<int>(classes.size());
  return model;
}

}  // namespace traygrid::cryoem
