#include "kernels/apps/cryoem/maps/sums.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/shots.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::cryoem {
namespace {

// A point that few planes came near, or only at zeros of their CTFs, would be all noise. So no weight counts
// as less than this share of the mean in the shells around it.
constexpr double least_weight_share = 0.05;
constexpr int neighbouring_shells = 4;

// How far z goes to either side.
int depth_of(const Lattice& lattice) { return lattice.solid ? lattice.reach : 0; }
int layers_of(const Lattice& lattice) { return 2 * depth_of(lattice) + 1; }

Lattice one_class_of(Lattice lattice) {
  lattice.classes = 1;
  return lattice;
}

std::vector<std::size_t> row_starts_of(const Lattice& lattice) {
  std::vector<std::size_t> starts{0};
  for (int z = -depth_of(lattice); z <= depth_of(lattice); ++z) {
    for (int y = -lattice.reach; y <= lattice.reach; ++y) {
      const int room = lattice.reach * lattice.reach - y * y - z * z;
      starts.push_back(starts.back() + (room > 0 ? static_cast<std::size_t>(std::ceil(std::sqrt(room))) : 0));
    }
  }
  return starts;
}

}  // namespace

Spectra allocate_sums(Engine& engine, const Lattice& lattice, int images) {
  return {lattice, engine.allocate(lattice.points(images) * sum_floats)};
}

Spectra sum_volume(Engine& engine, const Lattice& lattice, const std::function<void(Spectra&)>& add) {
  const bool is_whole = !lattice.solid || &engine.for_volumes() == &engine;
  Spectra sums = allocate_sums(is_whole ? engine : engine.for_volumes(), lattice, lattice.classes);
  if (is_whole) {
    add(sums);
    return sums;
  }
  const std::size_t layer_floats = lattice.layer_points() * sum_floats;
  const auto layers = static_cast<int>(std::max<std::size_t>(engine.sizes().slab_floats / layer_floats, 1));
  for (const Range part : split({0, lattice.rows() * lattice.classes}, layers)) {
    Spectra slab{lattice, engine.allocate(part.size() * layer_floats), part.first};
    add(slab);
    copy(*slab.array, *sums.array, part.first * layer_floats);
  }
  return sums;
}

Sums::Sums(const Lattice& lattice, Layers layers)
    : lattice_(one_class_of(lattice)), row_starts_(row_starts_of(lattice)), layers_(std::move(layers)) {
  bool fits = std::ssize(layers_) == layers_of(lattice);
  for (std::size_t z = 0; fits && z < layers_.size(); ++z)
    fits = layers_[z].size() == layer_start(z + 1) - layer_start(z);
  if (!fits) throw bad_input("the packs' sums have the wrong size: run the job again");
}

Sums::Sums(const Spectra& on_device, int threads, int number)
    : lattice_(one_class_of(on_device.lattice)),
      row_starts_(row_starts_of(lattice_)),
      layers_(layers_of(lattice_)) {
  const std::size_t rows = lattice_.rows();
  const std::size_t layer_floats = lattice_.layer_points() * sum_floats;
  std::vector<std::vector<float>> buffers(threads);
  parallel_for(threads, layers_of(lattice_), [&](std::size_t z, int thread) {
    buffers[thread].resize(layer_floats);
    on_device.array->read((number * layers_.size() + z) * layer_floats, buffers[thread]);
    layers_[z].reserve(layer_start(z + 1) - layer_start(z));
    for (std::size_t row = z * rows; row < (z + 1) * rows; ++row) {
      const float* from = &buffers[thread][row % rows * lattice_.columns() * sum_floats];
      for (std::size_t i = row_starts_[row]; i < row_starts_[row + 1]; ++i, from += sum_floats)
        layers_[z].push_back({{from[0], from[1]}, from[2]});
    }
  });
}

std::uint64_t Sums::bytes(const Lattice& lattice) { return row_starts_of(lattice).back() * sizeof(Sum); }

// Interpolation spreads a frequency over the cell that it falls in.
void Sums::clear_shells(int last) {
  const double radius = (last + 0.5) * lattice_.scale() + 1;
  for (std::size_t row = 0; row + 1 < row_starts_.size(); ++row) {
    const std::size_t layer = row / lattice_.rows();
    const int z = static_cast<int>(layer) - depth_of(lattice_);
    const int y = static_cast<int>(row % lattice_.rows()) - lattice_.reach;
    const std::size_t first = row_starts_[row] - layer_start(layer);
    const auto length = static_cast<int>(row_starts_[row + 1] - row_starts_[row]);
    for (int x = 0; x < length && x * x + y * y + z * z < radius * radius; ++x)
      layers_[layer][first + x].value = 0;
  }
}

std::span<const Sums::Sum> Sums::row(int y, int z) const {
  const std::size_t layer = z + depth_of(lattice_);
  const std::size_t index = layer * lattice_.rows() + y + lattice_.reach;
  return std::span(layers_[layer])
      .subspan(row_starts_[index] - layer_start(layer), row_starts_[index + 1] - row_starts_[index]);
}

// What passed just below x = 0 was added at its mirror image.
Sums::Sum Sums::at(int x, int y, int z) const {
  const Sum& own = row(y, z)[x];
  if (x > 0) return own;
  const Sum& mirror = row(-y, -z)[0];
  return {own.value + std::conj(mirror.value), own.weight + mirror.weight};
}

// By shell of the lattice.
std::vector<float> Sums::least_weights(int threads) const {
  const int reach = lattice_.reach;
  const std::size_t shells = reach + 1;
  std::vector<std::pair<double, double>> by_layer(layers_.size() * shells);
  parallel_for(threads, layers_of(lattice_), [&](int layer, int /*thread*/) {
    const int z = layer - depth_of(lattice_);
    for (int y = -reach; y <= reach; ++y) {
      for (int x = 0; const Sum& sum : row(y, z)) {
        auto& [weight, count] = by_layer[layer * shells + shell_of(x * x + y * y + z * z)];
        weight += sum.weight;
        count += 1;
        ++x;
      }
    }
  });
  std::vector<double> weights(shells);
  std::vector<double> counts(shells);
  for (std::size_t i = 0; i < by_layer.size(); ++i) {
    weights[i % shells] += by_layer[i].first;
    counts[i % shells] += by_layer[i].second;
  }
  std::vector<float> least;
  for (int shell = 0; shell <= reach; ++shell) {
    const int width = std::min(neighbouring_shells, shell / neighbouring_shells);
    const auto total = [&](const std::vector<double>& values) {
      return std::reduce(values.begin() + shell - width, values.begin() + std::min(shell + width, reach) + 1);
    };
    least.push_back(
        std::max(static_cast<float>(least_weight_share * total(weights) / std::max(total(counts), 1.0)),
                 std::numeric_limits<float>::epsilon()));
  }
  return least;
}

Map Sums::solve(Engine& device) const {
  Engine& engine = device.for_volumes();
  const std::vector<float> least = least_weights(engine.threads());
  const auto scale = static_cast<float>(std::pow(lattice_.period, lattice_.solid ? -3 : -2));
  const Spectra spectrum{lattice_, engine.allocate_raw(lattice_.points(1) * spectrum_floats)};
  std::vector<std::vector<std::complex<float>>> buffers(engine.threads());
  parallel_for(engine.threads(), layers_of(lattice_), [&](int index, int thread) {
    const int z = index - depth_of(lattice_);
    std::vector<std::complex<float>>& layer = buffers[thread];
    layer.assign(lattice_.layer_points(), 0.0F);
    for (int y = -lattice_.reach; y <= lattice_.reach; ++y) {
      for (int x = 0; x < std::ssize(row(y, z)); ++x) {
        const Sum sum = at(x, y, z);
        layer[(y + lattice_.reach) * lattice_.columns() + x] =
            sum.value *
            (mirror_count(x) * scale / std::max(sum.weight, least[shell_of(x * x + y * y + z * z)]));
      }
    }
    spectrum.array->write_aside(index * layer.size() * spectrum_floats, floats_of(std::span(layer)));
  });
  const Box box{lattice_.box};
  const auto voxels = engine.allocate(lattice_.solid ? box.voxels() : box.pixels());
  Transforms(engine).backward(spectrum, spectrum_floats, 1, *voxels);
  Map map = download(*voxels, voxels->size());
  keep_sphere(map, box.size, box.nyquist() + 1, engine.threads());
  return map;
}

// The sums, the model and the host's copy of the sums; a few maps; and the images at hand.
std::uint64_t volume_work_bytes(int box, int radius) {
  constexpr std::uint64_t floats_per_point = sum_floats + 2 * spectrum_floats;
  constexpr std::uint64_t maps = 14;
  constexpr std::uint64_t for_images = 256 << 20;
  return (Lattice::padded(box, radius, true).points(1) * floats_per_point + maps * Box{box}.voxels()) *
             sizeof(float) +
         for_images;
}

}  // namespace traygrid::cryoem
