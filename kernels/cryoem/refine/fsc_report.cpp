#include "kernels/cryoem/refine/fsc_report.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace traygrid::cryoem {
namespace {

constexpr double left = 60;
constexpr double right = 620;
constexpr double top = 50;
constexpr double bottom = 350;
constexpr double lowest_fsc = -0.1;
constexpr int ticks = 5;

double x_of(double radius, const Box& box) { return left + (right - left) * radius / box.nyquist(); }

double y_of(double fsc) { return top + (bottom - top) * (1 - std::max(fsc, lowest_fsc)) / (1 - lowest_fsc); }

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor, text);
}

std::string level(double fsc, std::string_view style) {
  return fmt::format("<path d='M{} {:.1f}H{}' {}/>\n", left, y_of(fsc), right, style) +
         label(left - 8, y_of(fsc) + 4, "end", fmt::format("{}", fsc));
}

std::string curve(const Shells& fsc, const Box& box, std::string_view style) {
  std::string points;
  for (int shell = 1; shell < std::ssize(fsc); ++shell)
    points += fmt::format("{:.1f},{:.1f} ", x_of(shell, box), y_of(fsc[shell]));
  return fmt::format("<polyline points='{}' fill='none' {}/>\n", points, style);
}

}  // namespace

std::string fsc_csv(const Shells& fsc, const Box& box) {
  std::string table = "resolution,fsc\n";
  for (int shell = 1; shell < std::ssize(fsc); ++shell)
    table += fmt::format("{:.4f},{:.6f}\n", box.angstroms() / shell, fsc[shell]);
  return table;
}

std::string fsc_svg(const std::vector<Shells>& curves, const Box& box, std::optional<double> radius) {
  std::string plot =
      "<svg xmlns='http://www.w3.org/2000/svg' width='650' height='410' font-family='sans-serif' "
      "font-size='13'>\n"
      "<rect width='650' height='410' fill='white'/>\n";
  for (const double fsc : {0.0, 0.5, 1.0}) plot += level(fsc, "stroke='#ddd'");
  plot += level(0.143, "stroke='#c44' stroke-dasharray='5 4'");
  for (int tick = 1; tick <= ticks; ++tick) {
    const double shell = static_cast<double>(box.nyquist()) * tick / ticks;
    plot += label(x_of(shell, box), bottom + 18, "middle", fmt::format("{:.3g}", box.angstroms() / shell));
  }
  for (const Shells& fsc : std::span(curves).first(curves.size() - 1))
    plot += curve(fsc, box, "stroke='#b5c7dd'");
  plot += curve(curves.back(), box, "stroke='#1a56a0' stroke-width='2.5'");
  const double middle = (left + right) / 2;
  plot += label(middle, bottom + 44, "middle", "Resolution, Å");
  const std::string resolution =
      radius ? fmt::format("{:.2f} Å", box.angstroms() / *radius) : "no resolution";
  plot += label(
      middle, top - 22, "middle",
      fmt::format("Fourier shell correlation of the halves: {} at iteration {}", resolution, curves.size()));
  return plot + "</svg>\n";
}

}  // namespace traygrid::cryoem
