#include "kernels/apps/md/fields/ions/report.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "kernels/formats/preview.hpp"

namespace traygrid::md::fields {
namespace {

constexpr int view_side = 256;
constexpr int view_margin = 8;

constexpr KnownIon known_ions[] = {{"LI", 1, "LIT"}, {"NA", 1, "SOD"},  {"K", 1, "POT"},  {"RB", 1, "RUB"},
                                   {"CS", 1, "CES"}, {"MG", 2},         {"CA", 2, "CAL"}, {"SR", 2},
                                   {"BA", 2, "BAR"}, {"MN", 2},         {"ZN", 2},        {"CD", 2},
                                   {"F", -1},        {"CL", -1, "CLA"}, {"BR", -1},       {"I", -1, "IOD"}};

// CRYST1 can describe only a cell that is closed, and has a along x and b in the plane of x and y.
bool fits_cryst1(const Cell& cell) {
  constexpr double rounding = 1e-3;
  const auto& [a, b, c] = cell.edges;
  return cell.open_axes == 0 && length({a[1], a[2], b[2]}) < rounding && a[0] > 0 && b[1] > 0 && c[2] > 0;
}

// A coordinate that is too long for its eight columns loses decimals.
std::string pdb_coordinate(double value) { return fmt::format("{:8.3f}", value).substr(0, 8); }

// Calls `paint(pixel)` within `radius` pixels of the `place` in each of the three views.
void draw_discs(std::span<float> picture, const Vector& place, double radius, const auto& paint) {
  const auto reach = static_cast<int>(radius);
  for (int view = 0; view < 3; ++view) {
    const int column =
        view * view_side + view_side / 2 + static_cast<int>(std::lround(place[view == 2 ? 1 : 0]));
    const int row = view_side / 2 - static_cast<int>(std::lround(place[view == 0 ? 1 : 2]));
    for (int y = -reach; y <= reach; ++y) {
      for (int x = -reach; x <= reach; ++x) {
        if (x * x + y * y <= radius * radius) paint(picture[(row + y) * 3 * view_side + column + x]);
      }
    }
  }
}

}  // namespace

const KnownIon* find_known_ion(std::string_view name) {
  const std::string letters = lower_case(name.substr(0, name.find_first_of("+-0123456789")));
  for (const KnownIon& ion : known_ions) {
    if (!letters.empty() && (letters == lower_case(ion.symbol) || letters == lower_case(ion.charmm_name)))
      return &ion;
  }
  return nullptr;
}

std::string ions_pdb(std::span<const Vector> ions, const std::string& name, const IonRules& rules) {
  std::string text =
      fmt::format("TITLE     TRAYGRID: {} IONS OF CHARGE {:+}, IN THE ORDER OF THEIR PLACING\n", ions.size(),
                  rules.charge);
  if (rules.cell && fits_cryst1(*rules.cell)) {
    const auto [a, b, c] = rules.cell->lengths();
    const auto [alpha, beta, gamma] = rules.cell->angles();
    text += fmt::format("CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\n", a, b, c, alpha,
                        beta, gamma);
  }
  const KnownIon* known = find_known_ion(name);
  const std::string_view symbol = known != nullptr ? known->symbol : "";
  // The symbol of an element ends in the second of the name's four columns.
  const std::string atom_name = symbol.size() == 2 || name.size() == 4 ? name : ' ' + name;
  const std::string charge =
      rules.charge == std::round(rules.charge)
          ? fmt::format("{:.0f}{}", std::abs(rules.charge), rules.charge > 0 ? '+' : '-')
          : "";
  int number = 0;
  for (const auto& [x, y, z] : ions) {
    ++number;
    text += fmt::format("HETATM{:5} {:<4} {:<4}I{:4}    {}{}{}  1.00  0.00      ION {:>2}{:2}\n", number,
                        atom_name, fmt::format("{:>3}", name), number % 10'000, pdb_coordinate(x),
                        pdb_coordinate(y), pdb_coordinate(z), symbol, charge);
  }
  return text + "END\n";
}

std::vector<std::byte> ions_preview(std::span<const Vector> ions, std::span<const Term> atoms) {
  constexpr double atom_radius = 1.5;
  constexpr double brightest_atoms = 0.5;
  Bounds bounds;
  for (const Vector& ion : ions) bounds.include(ion);
  for (const Term& atom : atoms) bounds.include(atom.center);
  const Vector middle = scaled(plus(bounds.low, bounds.high), 0.5);
  const double scale = (view_side - 2 * view_margin) / (std::ranges::max(minus(bounds.high, bounds.low)) + 1);
  const double radius = std::min(atom_radius * scale, view_margin - 1.0);

  std::vector<float> picture(std::size_t{3} * view_side * view_side);
  for (const Term& atom : atoms)
    draw_discs(picture, scaled(minus(atom.center, middle), scale), radius, [](float& pixel) { ++pixel; });
  const float deepest = std::ranges::max(picture);
  for (float& pixel : picture) pixel = static_cast<float>(brightest_atoms * std::sqrt(pixel / deepest));
  for (const Vector& ion : ions)
    draw_discs(picture, scaled(minus(ion, middle), scale), std::max(radius, 2.0),
               [](float& pixel) { pixel = 1; });
  return preview_png(picture, 3 * view_side);
}

}  // namespace traygrid::md::fields
