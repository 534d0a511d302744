#include "kernels/apps/cryoem/postprocess/directions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/kit/fields.hpp"

namespace traygrid::cryoem {
namespace {

using std::numbers::pi;

constexpr int columns = 24;
constexpr int rows = 12;
constexpr int cells = columns * rows;
constexpr double cone_degrees = 25;

int cell_of(const Vector3& direction) {
  const auto index = [](double share, int count) {
    return std::clamp(static_cast<int>(share * count), 0, count - 1);
  };
  return index((1 - direction[2] / std::sqrt(dot(direction, direction))) / 2, rows) * columns +
         index(std::atan2(direction[1], direction[0]) / (2 * pi) + 0.5, columns);
}

Vector3 middle_of(int cell) {
  const auto [row, column] = std::div(cell, columns);
  const double z = 1 - (2.0 * row + 1) / rows;
  const double angle = ((column + 0.5) / columns - 0.5) * 2 * pi;
  return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
}

struct Products {
  double cross = 0;
  double first = 0;
  double second = 0;
};

// A cone has few points in a shell, so each shell is taken with its neighbours.
double radius_of(const std::vector<Products>& cone, const Shells& by_chance) {
  Shells own;
  for (std::size_t shell = 0; const auto& [cross, first, second] : cone) {
    const double correlation = first * second > 0 ? cross / std::sqrt(first * second) : 1;
    const double chance = by_chance[shell++];
    own.push_back(static_cast<float>((correlation - chance) / (1 - chance)));
  }
  Shells smooth = own;
  for (std::size_t shell = 1; shell + 1 < own.size(); ++shell)
    smooth[shell] = (own[shell - 1] + own[shell] + own[shell + 1]) / 3;
  return resolved_radius(smooth);
}

// From pale to dark blue.
std::string colour_of(double share) {
  const auto channel = [&](double pale, double dark) { return std::lround(std::lerp(pale, dark, share)); };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(240, 12), channel(245, 52), channel(252, 120));
}

}  // namespace

ByDirection count_views(std::span<const Particle> particles) {
  std::vector<int> counts(cells);
  for (const Particle& particle : particles) ++counts[cell_of(particle.pose.rotation.row(2))];
  ByDirection multiples;
  for (const double count : counts)
    multiples.push_back(static_cast<float>(count * cells / static_cast<double>(particles.size())));
  return multiples;
}

ByDirection directional_resolution(Spectrum half1, const Spectrum& half2, const Shells& by_chance,
                                   const Box& box) {
  std::vector<std::vector<Products>> by_cell(cells, std::vector<Products>(box.nyquist() + 1));
  half1.for_each_frequency([&](int x, int y, int z, const std::complex<double>& ours) {
    if (x == 0 && y == 0 && z == 0) return;
    const std::complex<double> theirs = half2.at(x, y, z);
    tg::add(by_cell[cell_of({1.0 * x, 1.0 * y, 1.0 * z})][shell_of(x * x + y * y + z * z)],
            {(std::conj(ours) * theirs).real(), std::norm(ours), std::norm(theirs)});
  });
  ByDirection angstroms;
  for (int cell = 0; cell < cells; ++cell) {
    std::vector<Products> cone;
    for (int other = 0; other < cells; ++other) {
      if (std::abs(dot(middle_of(cell), middle_of(other))) > std::cos(to_radians(cone_degrees)))
        tg::add(cone, by_cell[other]);
    }
    angstroms.push_back(static_cast<float>(box.angstroms() / radius_of(cone, by_chance)));
  }
  return angstroms;
}

// The colours span at least a quarter of the largest value, so that even values look even.
std::string directions_svg(const ByDirection& values, const std::string& title, const std::string& unit) {
  constexpr int side = 20;
  constexpr int left = 60;
  constexpr int top = 50;
  constexpr int right = left + columns * side;
  constexpr int bottom = top + rows * side;
  const double most = std::ranges::max(values);
  const double least = std::min<double>(std::ranges::min(values), 0.75 * most);
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' width='650' height='350' font-family='sans-serif' "
      "font-size='13'>\n"
      "<rect width='650' height='350' fill='white'/>\n";
  const auto square = [&](int x, int y, double share) {
    svg += fmt::format("<rect x='{}' y='{}' width='{}' height='{}' fill='{}'/>\n", x, y, side, side,
                       colour_of(share));
  };
  const auto label = [&](int x, int y, const char* anchor, const std::string& text) {
    svg += fmt::format("<text x='{}' y='{}' text-anchor='{}'>{}</text>\n", x, y, anchor, text);
  };
  for (int cell = 0; cell < cells; ++cell)
    square(left + cell % columns * side, top + cell / columns * side,
           (values[cell] - least) / (most - least));
  for (int row = 0; row < rows; ++row) square(right + side, top + row * side, 1 - row / (rows - 1.0));
  label(right + 2 * side + 6, top + 14, "start", fmt::format("{:.3g} {}", most, unit));
  label(right + 2 * side + 6, bottom - 6, "start", fmt::format("{:.3g} {}", least, unit));
  for (int quarter = 0; const int tilt : {0, 60, 90, 120, 180}) {
    label(left + quarter * columns * side / 4, bottom + 18, "middle", fmt::format("{}°", 90 * quarter - 180));
    label(left - 8, top + quarter++ * rows * side / 4 + 4, "end", fmt::format("{}°", tilt));
  }
  label((left + right) / 2, 28, "middle", title);
  label((left + right) / 2, bottom + 44, "middle", "Across, the angle about z; down, the angle from z");
  return svg + "</svg>\n";
}

}  // namespace traygrid::cryoem
