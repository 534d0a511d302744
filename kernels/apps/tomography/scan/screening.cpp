#include "kernels/apps/tomography/scan/screening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "common/base/error.hpp"
#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr int searched_rows = 32;
constexpr double least_flat_brightness = 0.5;  // Of the usual flat's.
constexpr std::size_t most_named_files = 5;

using Line = std::span<const float>;

bool is_zero(float value) { return value == 0; }

double brightness(Line line) {
  double sum = 0;
  for (const float value : line) sum += std::isfinite(value) ? value : 0;
  return sum / static_cast<double>(line.size());
}

double filled_share(Line line) {
  return 1 - static_cast<double>(std::ranges::count_if(line, is_zero)) / static_cast<double>(line.size());
}

// The `measure` of one row in each image.
std::vector<double> measure_row(const ImageStack& stack, int row, double (*measure)(Line)) {
  const Shape shape = stack.shape();
  const std::vector<float> lines = stack.read_pixels({0, shape.images}, {row, row + 1});
  std::vector<double> values;
  for (Line rest = lines; !rest.empty(); rest = rest.subspan(shape.columns)) {
    values.push_back(measure(rest.first(shape.columns)));
  }
  return values;
}

// A row that the beam reaches, and each flat's brightness there.
struct LitRow {
  int row;
  std::vector<double> flats;
};

// The middle row will do, unless it lies between a detector's modules.
LitRow find_lit_row(const ImageStack& flats) {
  const int rows = flats.shape().rows;
  for (const Range band : split({0, rows}, 1 + (rows - 1) / searched_rows)) {
    const int row = (rows / 2 + band.first) % rows;
    std::vector<double> levels = measure_row(flats, row, brightness);
    if (std::ranges::max(levels) > 0) return {row, std::move(levels)};
  }
  throw bad_input(
      "the flats are blank, so no pixel can be corrected: give real ones with --flat, or --values integrals "
      "if the "
      "scan holds line integrals");
}

// The images whose level is above `least`, of which there must be one.
std::vector<int> without_blanks(const std::vector<double>& levels, double least, std::string_view what,
                                Scan& scan) {
  std::vector<int> kept;
  for (int image = 0; image < std::ssize(levels); ++image) {
    if (levels[image] > least || !scan.screens_images) kept.push_back(image);
  }
  if (kept.size() == levels.size()) return kept;
  scan.warnings.push_back(
      fmt::format("left out {} of the {} {} as blank or far darker than the rest; --no-screening keeps them",
                  levels.size() - kept.size(), levels.size(), what));
  return kept;
}

double median_above_zero(std::vector<double> levels) {
  std::erase_if(levels, [](double level) { return level <= 0; });
  return median(std::move(levels));
}

void screen_fields(Scan& scan) {
  const LitRow lit = find_lit_row(*scan.flats);
  const double usual_flat = median_above_zero(lit.flats);
  scan.keep_flats(without_blanks(lit.flats, least_flat_brightness * usual_flat, "flats", scan));
  if (!scan.darks) return;
  if (std::ranges::min(measure_row(*scan.darks, lit.row, brightness)) > 2 * usual_flat) {
    throw bad_input("the darks are far brighter than the flats: are --flat and --dark swapped?");
  }
  // The darks of a detector that counts photons are rightly blank, or nearly so.
  const std::vector<double> filled = measure_row(*scan.darks, lit.row, filled_share);
  if (std::ranges::max(filled) > 0.5)
    scan.darks = select_images(scan.darks, without_blanks(filled, 0, "darks", scan));
}

std::string name_some(std::span<const std::string> names) {
  const auto named = names.first(std::min(names.size(), most_named_files));
  return fmt::format("{}{}", fmt::join(named, ", "), named.size() < names.size() ? " and others" : "");
}

}  // namespace

void screen(Scan& scan, const std::vector<std::string>& ignored_files) {
  if (!ignored_files.empty()) {
    scan.warnings.push_back(
        fmt::format("no {0} was recognised, and these files were ignored: {1}; if one is a "
                    "{0}, name it with --{0}",
                    scan.flats ? "dark" : "flat", name_some(ignored_files)));
  }
  if (scan.flats) screen_fields(scan);
}

}  // namespace traygrid::fbp
