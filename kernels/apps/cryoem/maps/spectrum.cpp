#include "kernels/apps/cryoem/maps/spectrum.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/apps/cryoem/engine/transforms.hpp"
#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::cryoem {

void Spectrum::for_each_point_of(int layer, const auto& visit, int radius) const {
  const int reach = lattice_.reach;
  const int bound = std::min(reach, radius) * std::min(reach, radius);
  const int z = lattice_.solid ? layer - reach : 0;
  for (int y = -reach; y <= reach; ++y) {
    const std::size_t row =
        (static_cast<std::size_t>(layer) * lattice_.rows() + y + reach) * lattice_.columns();
    for (int x = 0; x * x + y * y + z * z < bound; ++x) visit(row + x, shell_of(x * x + y * y + z * z), x);
  }
}

void Spectrum::for_each_point(const auto& visit, int radius) const {
  for (int layer = 0; layer < layers(); ++layer) for_each_point_of(layer, visit, radius);
}

void Spectrum::for_each_point_in_parallel(const auto& visit) const {
  parallel_for(threads(), layers(), [&](int layer, int /*thread*/) { for_each_point_of(layer, visit); });
}

int Spectrum::threads() const {
  constexpr std::size_t least_points_to_share = 100'000;
  return values_.size() < least_points_to_share ? 1 : threads_;
}

Spectrum::Spectrum(Engine& engine, const Array& pixels, int count, const Lattice& lattice)
    : lattice_(lattice), count_(count), threads_(engine.threads()), values_(lattice.points(count)) {
  Spectra spectra{lattice};
  Transforms(engine).forward(pixels, count, spectra);
  spectra.array->read(0, floats_of(std::span(values_)));
}

Spectrum Spectrum::of_map(Engine& engine, std::span<const float> map, int box, int radius) {
  return {engine.for_volumes(), *upload(engine.for_volumes(), map), 1,
          Lattice::plain(box, std::min(radius, box / 2), map.size() > Box{box}.pixels())};
}

Spectrum::Spectrum(const Lattice& lattice) : lattice_(lattice), count_(1), values_(lattice.points(1)) {}

Spectrum::Spectrum(const Rounded& values, const Lattice& lattice) : Spectrum(lattice) {
  const std::vector<float> floats = values.floats();
  std::size_t next = 0;
  for_each_point([&](std::size_t index, int /*shell*/, int /*x*/) {
    values_[index] = {floats.at(next), floats.at(next + 1)};
    next += spectrum_floats;
  });
}

Rounded Spectrum::rounded(int radius) const {
  std::vector<std::complex<float>> values;
  for_each_point([&](std::size_t index, int /*shell*/, int /*x*/) { values.push_back(values_[index]); },
                 radius);
  return Rounded::of(floats_of(values));
}

Spectrum Spectrum::in_box(int size) const {
  Spectrum other(Lattice::plain(size, std::min(lattice_.reach, size / 2), lattice_.solid));
  other.threads_ = threads_;
  other.for_each_frequency([&](int x, int y, int z, std::complex<float>& value) { value = at(x, y, z); });
  return other;
}

std::complex<float> Spectrum::at(int x, int y, int z) const {
  const std::size_t layer = lattice_.solid ? z + lattice_.reach : 0;
  return values_[(layer * lattice_.rows() + y + lattice_.reach) * lattice_.columns() + x];
}

void Spectrum::for_each_frequency(const std::function<void(int, int, int, std::complex<float>&)>& visit) {
  const int reach = lattice_.reach;
  const int depth = lattice_.solid ? reach : 0;
  std::complex<float>* row = values_.data();
  for (int z = -depth; z <= depth; ++z) {
    for (int y = -reach; y <= reach; ++y, row += lattice_.columns()) {
      for (int x = 0; x * x + y * y + z * z < reach * reach; ++x) visit(x, y, z, row[x]);
    }
  }
}

Spectrum Spectrum::of_images(Engine& engine, const Array& pixels, int count, int box) {
  return {engine, pixels, count, Lattice::plain(box, box / 2, false)};
}

std::vector<float> Spectrum::pixels(Engine& device) const {
  Engine& engine = lattice_.solid ? device.for_volumes() : device;
  const Box box{lattice_.box};
  const std::size_t size = lattice_.solid ? box.voxels() : box.pixels();
  std::vector<std::complex<float>> scaled(values_.size());
  for_each_point_in_parallel([&](std::size_t index, int /*shell*/, int x) {
    scaled[index] = values_[index] * mirror_count(x) / static_cast<float>(size);
  });
  const auto pixels = engine.allocate(size * count_);
  Transforms(engine).backward({lattice_, upload(engine, floats_of(std::span(scaled)))}, spectrum_floats,
                              count_, *pixels);
  return download(*pixels, size * count_);
}

Spectrum Spectrum::filtered(const Shells& gains) && {
  for_each_point_in_parallel(
      [&](std::size_t index, int shell, int /*x*/) { values_[index] *= gains[shell]; });
  return std::move(*this);
}

void Spectrum::add(const Spectrum& other, const Shells& own_gain, const Shells& other_gain) {
  for_each_point_in_parallel([&](std::size_t index, int shell, int /*x*/) {
    values_[index] = own_gain[shell] * values_[index] + other_gain[shell] * other.values_[index];
  });
}

// Each layer has sums of its own, so the total does not depend on the threads.
std::vector<double> Spectrum::cross_power(const Spectrum& other) const {
  const std::size_t shells = lattice_.reach + 1;
  std::vector<std::pair<double, double>> by_layer(layers() * shells);
  parallel_for(threads(), layers(), [&](int layer, int /*thread*/) {
    for_each_point_of(layer, [&](std::size_t index, int shell, int x) {
      const std::complex<double> ours = values_[index];
      const std::complex<double> theirs = other.values_[index];
      auto& [sum, count] = by_layer[layer * shells + shell];
      sum += mirror_count(x) * (ours.real() * theirs.real() + ours.imag() * theirs.imag());
      count += mirror_count(x);
    });
  });
  std::vector<double> sums(shells);
  std::vector<double> counts(shells);
  for (std::size_t i = 0; i < by_layer.size(); ++i) {
    sums[i % shells] += by_layer[i].first;
    counts[i % shells] += by_layer[i].second;
  }
  for (std::size_t shell = 0; shell < sums.size(); ++shell) sums[shell] /= std::max(counts[shell], 1.0);
  return sums;
}

Shells Spectrum::agreement(const Spectrum& other) const {
  std::vector<double> sums(lattice_.reach + 1);
  std::vector<double> squares(sums.size());
  for_each_point([&](std::size_t index, int shell, int x) {
    const double product =
        (std::conj(std::complex<double>(values_[index])) * std::complex<double>(other.values_[index])).real();
    sums[shell] += mirror_count(x) / 2 * product;
    squares[shell] += mirror_count(x) / 2 * product * product;
  });
  Shells scores(sums.size());
  for (std::size_t shell = 0; shell < sums.size(); ++shell) {
    if (squares[shell] > 0) scores[shell] = static_cast<float>(sums[shell] / std::sqrt(squares[shell]));
  }
  return scores;
}

Shells shell_correlation(const Spectrum& one, const Spectrum& other) {
  const std::vector<double> cross = one.cross_power(other);
  const std::vector<double> ones = one.cross_power(one);
  const std::vector<double> others = other.cross_power(other);
  Shells correlation(cross.size());
  for (std::size_t shell = 0; shell < cross.size(); ++shell) {
    const double norm = std::sqrt(ones[shell] * others[shell]);
    if (norm > 0) correlation[shell] = static_cast<float>(cross[shell] / norm);
  }
  return correlation;
}

double resolved_radius(const Shells& fsc) {
  constexpr int first_shell = 2;  // The innermost have too few points to go by.
  const auto below =
      std::find_if(fsc.begin() + first_shell, fsc.end(), [](float value) { return value < fsc_threshold; });
  const auto last_above = static_cast<double>(below - fsc.begin() - 1);
  if (below == fsc.end() || below[-1] < fsc_threshold) return last_above;
  return last_above + (below[-1] - fsc_threshold) / (below[-1] - below[0]);
}

Shells gaussian_pass(int box, double width) {
  Shells gains;
  for (int shell = 0; shell <= box / 2; ++shell)
    gains.push_back(static_cast<float>(std::exp(-std::pow(shell / width, 2))));
  return gains;
}

Shells low_pass(int box, double radius) {
  constexpr double edge_shells = 2;
  Shells gains;
  for (int shell = 0; shell <= box / 2; ++shell) gains.push_back(soft_edge(shell, radius, edge_shells));
  return gains;
}

}  // namespace traygrid::cryoem
