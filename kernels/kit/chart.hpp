// Draws curves on labelled axes, as SVG.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

namespace tg {

// Its values are evenly spaced along x. Those that are not finite are left out.
struct Curve {
  std::vector<double> values;
  double first_x = 1;
  double step_x = 1;

  double x(std::size_t place) const { return first_x + step_x * static_cast<double>(place); }
};

struct Chart {
  std::string title{};
  std::string x_label{};
  std::string y_label{};
  std::vector<Curve> curves{};   // The last one stands out.
  std::vector<double> levels{};  // Each is marked by a dashed line, and widens the upright axis to hold it.
  bool shows_reciprocal_x = false;  // The marks along x say 1 / x, as for a resolution.
};

// Gives at most six round numbers from `first` to `last`, which is the greater.
inline std::vector<double> round_numbers(double first, double last) {
  const double least_step = (last - first) / 5;
  double step = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= step < least_step ? factor : 1;
  std::vector<double> numbers;
  for (auto count = std::llround(std::ceil(first / step)); static_cast<double>(count) * step <= last; ++count)
    numbers.push_back(static_cast<double>(count) * step);
  return numbers;
}

namespace detail {

// Maps values to pixels.
struct Axis {
  double first_pixel;
  double last_pixel;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  // The axis is then longer than rounding.
  void settle() {
    if (low > high) low = high = 0;
    high = std::max(high, low + 1e-6 * std::max(std::abs(low), 1.0));
  }
  double operator()(double value) const {
    return std::lerp(first_pixel, last_pixel, (value - low) / (high - low));
  }
};

inline std::string escaped(const std::string& text) {
  std::string safe;
  for (const char letter : text)
    safe += letter == '<' ? "&lt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  return safe;
}

}  // namespace detail

inline std::string svg_of(const Chart& chart) {
  detail::Axis x{100, 620};
  detail::Axis y{350, 50};
  for (const double level : chart.levels) y.include(level);
  for (const Curve& curve : chart.curves) {
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      x.include(curve.x(i));
      if (std::isfinite(curve.values[i])) y.include(curve.values[i]);
    }
  }
  x.settle();
  y.settle();

  std::ostringstream svg;
  const auto label = [&](double column, double row, const char* anchor) -> std::ostream& {
    return svg << "<text x='" << column << "' y='" << row << "' text-anchor='" << anchor << "'>";
  };
  const auto level = [&](double value, const char* style) {
    svg << "<path d='M" << x.first_pixel << ' ' << y(value) << 'H' << x.last_pixel << "' " << style << "/>\n";
  };
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='650' height='410' font-family='sans-serif' "
         "font-size='13'>\n"
      << "<rect width='650' height='410' fill='white'/>\n";
  for (const double value : round_numbers(y.low, y.high)) {
    level(value, "stroke='#ddd'");
    label(x.first_pixel - 8, y(value) + 4, "end") << value << "</text>\n";
  }
  for (const double value : chart.levels) level(value, "stroke='#c44' stroke-dasharray='5 4'");
  for (const double value : round_numbers(x.low, x.high)) {
    label(x(value), y.first_pixel + 18, "middle")
        << (chart.shows_reciprocal_x ? std::round(10 / value) / 10 : value) << "</text>\n";
  }
  for (const Curve& curve : chart.curves) {
    svg << "<polyline points='";
    for (std::size_t i = 0; i < curve.values.size(); ++i) {
      if (std::isfinite(curve.values[i])) svg << x(curve.x(i)) << ',' << y(curve.values[i]) << ' ';
    }
    svg << "' fill='none' stroke="
        << (&curve == &chart.curves.back() ? "'#1a56a0' stroke-width='2.5'" : "'#b5c7dd'") << "/>\n";
  }
  const double middle = (x.first_pixel + x.last_pixel) / 2;
  label(middle, 28, "middle") << detail::escaped(chart.title) << "</text>\n";
  label(middle, 394, "middle") << detail::escaped(chart.x_label) << "</text>\n<g transform='rotate(-90)'>";
  label(-200, 18, "middle") << detail::escaped(chart.y_label) << "</text></g>\n</svg>\n";
  return std::move(svg).str();
}

}  // namespace tg
