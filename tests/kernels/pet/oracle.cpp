#include "tests/kernels/pet/oracle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>

namespace traygrid::pet::oracle {
namespace {

constexpr double turn = 2 * std::numbers::pi;

// Calls `visit(voxel, weight)` for the eight voxels around a place, which is counted in voxels.
void interpolate(const Grid& grid, const Point& place, const auto& visit) {
  for (int corner = 0; corner < 8; ++corner) {
    double weight = 1;
    int voxel = 0;
    for (int axis = 2; axis >= 0; --axis) {
      const int index = static_cast<int>(std::floor(place[axis])) + (corner >> axis & 1);
      weight *= index >= 0 && index < grid.size[axis] ? 1 - std::abs(place[axis] - index) : 0;
      voxel = voxel * grid.size[axis] + index;
    }
    if (weight > 0) visit(voxel, weight);
  }
}

void walk(const Grid& grid, const Line& line, const Peak* peak, const auto& visit) {
  Point start{};
  Point path{};
  for (int axis = 0; axis < 3; ++axis) {
    start[axis] = double{line.from[axis]} / grid.voxel_mm[axis] + (grid.size[axis] - 1) / 2.0;
    path[axis] = double{line.to[axis]} / grid.voxel_mm[axis] + (grid.size[axis] - 1) / 2.0 - start[axis];
  }
  const auto main =
      std::ranges::max_element(path, {}, [](double way) { return std::abs(way); }) - path.begin();
  const double step_mm = length(line.to - line.from) / std::abs(path[main]);
  for (int plane = 0; plane < grid.size[main] && path[main] != 0; ++plane) {
    const double share = (plane - start[main]) / path[main];
    if (share < 0 || share > 1) continue;
    Point place{start[0] + share * path[0], start[1] + share * path[1], start[2] + share * path[2]};
    place[main] = plane;
    const double sigmas =
        peak != nullptr ? ((share - 0.5) * length(line.to - line.from) - peak->offset_mm) / peak->sigma_mm
                        : 0;
    const double gaussian = std::abs(sigmas) <= 3.5 ? std::exp(-sigmas * sigmas / 2) : 0;
    interpolate(grid, place, [&](int voxel, double weight) { visit(voxel, weight * gaussian * step_mm); });
  }
}

Values blur_along(const Grid& grid, const Values& image, int axis, double sigma) {
  const int stride = std::array{1, grid.size[0], grid.size[0] * grid.size[1]}[axis];
  const auto reach = static_cast<int>(3.5 * sigma);
  Values blurred(image.size());
  double total = 0;
  for (int away = -reach; away <= reach; ++away) {
    const double tap = away == 0 ? 1 : std::exp(-away * away / (2 * sigma * sigma));
    total += tap;
    for (int voxel = 0; voxel < std::ssize(image); ++voxel) {
      const int index = voxel / stride % grid.size[axis] + away;
      if (index >= 0 && index < grid.size[axis]) blurred[voxel] += tap * image[voxel + away * stride];
    }
  }
  for (double& value : blurred) value /= total;
  return blurred;
}

void append(std::string& bytes, const auto& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Values project(const Grid& grid, std::span<const Line> lines, const Values& image,
               std::span<const Peak> peaks) {
  Values sums(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i)
    walk(grid, lines[i], peaks.empty() ? nullptr : &peaks[i],
         [&](int voxel, double weight) { sums[i] += weight * image[voxel]; });
  return sums;
}

Values back_project(const Grid& grid, std::span<const Line> lines, const Values& weights,
                    std::span<const Peak> peaks) {
  Values image(grid.voxels());
  for (std::size_t i = 0; i < lines.size(); ++i)
    walk(grid, lines[i], peaks.empty() ? nullptr : &peaks[i],
         [&](int voxel, double weight) { image[voxel] += weight * weights[i]; });
  return image;
}

Values blur(const Grid& grid, const Values& image, double fwhm_mm) {
  Values blurred = image;
  for (int axis = 0; axis < 3; ++axis)
    blurred =
        blur_along(grid, blurred, axis, fwhm_mm / std::sqrt(8 * std::numbers::ln2) / grid.voxel_mm[axis]);
  return blurred;
}

Values Model::osem(const std::vector<std::vector<Line>>& subsets, int iterations) const {
  Values image(grid.voxels());
  std::ranges::transform(sensitivity, image.begin(), [](double chance) { return chance > 0 ? 1 : 0; });
  std::vector<double> seen;
  seen.reserve(subsets.size());
  for (const auto& lines : subsets) {
    const Values sums = project(grid, lines, blur(grid, image, fwhm_mm));
    seen.push_back(static_cast<double>(std::ssize(sums) - std::ranges::count(sums, 0)));
  }
  for (std::size_t step = 0; step < iterations * subsets.size(); ++step) {
    const std::size_t subset = step % subsets.size();
    Values ratios = project(grid, subsets[subset], blur(grid, image, fwhm_mm));
    for (double& ratio : ratios) ratio = ratio > 0 ? 1 / ratio : 0;
    const Values sums = blur(grid, back_project(grid, subsets[subset], ratios), fwhm_mm);
    const double factor = std::reduce(seen.begin(), seen.end()) / seen[subset];
    for (std::size_t voxel = 0; voxel < image.size(); ++voxel)
      image[voxel] *= sensitivity[voxel] > 0 ? factor * sums[voxel] / sensitivity[voxel] : 0;
  }
  return image;
}

double Model::log_likelihood(std::span<const Line> lines, const Values& image) const {
  double sum = -inner_product(sensitivity, image);
  for (const double integral : project(grid, lines, blur(grid, image, fwhm_mm)))
    sum += integral > 0 ? std::log(integral) : 0;
  return sum;
}

double inner_product(const Values& one, const Values& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

double relative_error(const Values& found, const Values& expected) {
  Values errors(expected.size());
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = found.at(i) - expected[i];
  return std::sqrt(inner_product(errors, errors) / inner_product(expected, expected));
}

Vector Cylinder::position(std::uint32_t crystal) const {
  const double angle = turn * (crystal % detectors) / detectors;
  const std::uint32_t ring = crystal / detectors;
  return {static_cast<float>(radius_mm * std::cos(angle)), static_cast<float>(radius_mm * std::sin(angle)),
          static_cast<float>(ring_mm * (ring - (rings - 1) / 2.0))};
}

std::optional<Cylinder::Hit> Cylinder::hit(const Point& from, const Point& way) const {
  const double across = way[0] * way[0] + way[1] * way[1];
  const double outward = (from[0] * way[0] + from[1] * way[1]) / across;
  const double room = (radius_mm * radius_mm - from[0] * from[0] - from[1] * from[1]) / across;
  const double flight = std::sqrt(outward * outward + room) - outward;
  const double ring = (from[2] + flight * way[2]) / ring_mm + rings / 2.0;
  if (std::isnan(ring) || ring < 0 || ring >= rings) return std::nullopt;
  const double turns = 1 + std::atan2(from[1] + flight * way[1], from[0] + flight * way[0]) / turn;
  const int crystal =
      static_cast<int>(ring) * detectors + static_cast<int>(std::round(turns * detectors)) % detectors;
  return Hit{static_cast<std::uint32_t>(crystal), flight};
}

std::vector<Cylinder::Pair> Cylinder::record(Ball ball, int decays, unsigned seed) const {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> lot;
  const auto direction = [&] {
    const double z = 2 * lot(random) - 1;
    const double angle = turn * lot(random);
    return Point{std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
  };
  std::vector<Pair> pairs;
  for (int decay = 0; decay < decays; ++decay) {
    const double distance = ball.radius_mm * std::cbrt(lot(random));
    Point place = direction();
    for (int axis = 0; axis < 3; ++axis) place[axis] = ball.centre[axis] + distance * place[axis];
    const Point way = direction();
    const auto one = hit(place, way);
    const auto other = hit(place, {-way[0], -way[1], -way[2]});
    if (one && other) pairs.push_back({one->crystal, other->crystal});
  }
  return pairs;
}

std::vector<Line> Cylinder::lines(std::span<const Pair> pairs) const {
  std::vector<Line> lines;
  for (const auto& [one, other] : pairs) lines.push_back({position(one), position(other)});
  return lines;
}

std::string Cylinder::map() const {
  std::string text = "#ring\tdet\tx\ty\tz\n";
  for (int crystal = 0; crystal < rings * detectors; ++crystal) {
    const auto [x, y, z] = position(crystal);
    text += fmt::format("{}\t{}\t{}\t{}\t{}\n", crystal / detectors, crystal % detectors, x, y, z);
  }
  return text;
}

std::string Cylinder::safir(std::span<const Pair> pairs) const {
  std::string bytes = "SAFIR CListModeData";
  bytes.resize(32);
  for (const auto& [one, other] : pairs) {
    append(bytes, std::array<std::uint8_t, 2>{static_cast<std::uint8_t>(one / detectors),
                                              static_cast<std::uint8_t>(other / detectors)});
    append(bytes, std::array<std::uint16_t, 3>{static_cast<std::uint16_t>(one % detectors),
                                               static_cast<std::uint16_t>(other % detectors), 0});
  }
  return bytes;
}

std::string Cylinder::look_up_table() const {
  std::string bytes;
  for (int crystal = 0; crystal < rings * detectors; ++crystal) {
    const Vector place = position(crystal);
    append(bytes, place);
    append(bytes, static_cast<float>(1 / radius_mm) * Vector{place[0], place[1], 0});
  }
  return bytes;
}

std::string Cylinder::lm_dat(std::span<const Pair> pairs, int floats, bool has_depths) {
  std::string bytes;
  for (std::uint32_t event = 0; event < pairs.size(); ++event) {
    append(bytes, event / 100);
    for (const std::uint32_t crystal : pairs[event]) {
      append(bytes, crystal);
      if (has_depths) append(bytes, static_cast<std::uint8_t>(event));
    }
    for (int i = 0; i < floats; ++i) append(bytes, 0.0F);
  }
  return bytes;
}

}  // namespace traygrid::pet::oracle
