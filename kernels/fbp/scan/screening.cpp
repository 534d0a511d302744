#include "kernels/fbp/scan/screening.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/error.hpp"
#include "kernels/fbp/scan/scan.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {
namespace {

constexpr int searched_rows = 32;
constexpr double least_flat_brightness = 0.5;  // Of the usual flat's.
constexpr std::size_t most_named_files = 5;

using Line = std::span<const float>;

bool is_zero(float value) { return value == 0; }
bool is_blank(Line line) { return std::ranges::all_of(line, is_zero); }
bool is_whole(float value) { return value == std::round(value); }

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
      "the flats are blank, so no pixel can be corrected: give real ones with --flat, or remove them if the "
      "scan holds line integrals");
}

// Keeps the images whose level is above `least`, of which there must be one.
void leave_out_blanks(std::shared_ptr<const ImageStack>& stack, const std::vector<double>& levels,
                      double least, std::string_view what, std::vector<std::string>& warnings) {
  std::vector<int> kept;
  for (int image = 0; image < std::ssize(levels); ++image) {
    if (levels[image] > least) kept.push_back(image);
  }
  if (kept.size() == levels.size()) return;
  warnings.push_back(fmt::format("left out {} of the {} {} as blank or far darker than the rest",
                                 levels.size() - kept.size(), levels.size(), what));
  stack = select_images(stack, std::move(kept));
}

double median_above_zero(std::vector<double> levels) {
  std::erase_if(levels, [](double level) { return level <= 0; });
  std::ranges::sort(levels);
  return levels[levels.size() / 2];
}

void screen_fields(Scan& scan) {
  const LitRow lit = find_lit_row(*scan.flats);
  const double usual_flat = median_above_zero(lit.flats);
  leave_out_blanks(scan.flats, lit.flats, least_flat_brightness * usual_flat, "flats", scan.warnings);
  if (!scan.darks) return;
  if (std::ranges::min(measure_row(*scan.darks, lit.row, brightness)) > 2 * usual_flat) {
    throw bad_input("the darks are far brighter than the flats: are --flat and --dark swapped?");
  }
  // The darks of a detector that counts photons are rightly blank, or nearly so.
  const std::vector<double> filled = measure_row(*scan.darks, lit.row, filled_share);
  if (std::ranges::max(filled) > 0.5) leave_out_blanks(scan.darks, filled, 0, "darks", scan.warnings);
}

std::vector<float> middle_line(const ImageStack& stack, int image) {
  const int row = stack.shape().rows / 2;
  return stack.read_pixels({image, image + 1}, {row, row + 1});
}

// Why a scan without flats may not be line integrals; empty if nothing says so. Some programs write darks of
// zeros beside line integrals.
std::string_view sign_of_counts(const Scan& scan, Line first_view) {
  if (scan.darks && !is_blank(middle_line(*scan.darks, 0))) return "it has darks";
  if (!is_blank(first_view) && std::ranges::all_of(first_view, is_whole))
    return "its pixels are whole numbers";
  return "";
}

std::string name_some(std::span<const std::string> names) {
  const auto named = names.first(std::min(names.size(), most_named_files));
  return fmt::format("{}{}", fmt::join(named, ", "), named.size() < names.size() ? " and others" : "");
}

}  // namespace

void screen(Scan& scan, const std::vector<std::string>& ignored_files) {
  const ImageStack& views = *scan.projections;
  const std::vector<float> first_view = middle_line(views, 0);
  if (!is_blank(first_view) && is_blank(middle_line(views, views.shape().images - 1))) {
    scan.warnings.emplace_back(
        "the last view is blank: if the scan was aborted, remove the unwritten views and their angles");
  }
  if (!ignored_files.empty()) {
    scan.warnings.push_back(
        fmt::format("no {0} was recognised, and these files were ignored: {1}; if one is a "
                    "{0}, name it with --{0}",
                    scan.flats ? "dark" : "flat", name_some(ignored_files)));
  }
  if (scan.flats) return screen_fields(scan);
  if (const std::string_view sign = sign_of_counts(scan, first_view); !sign.empty()) {
    scan.warnings.push_back(
        fmt::format("without a flat the scan was taken for line integrals, although {}; if "
                    "it holds a detector's counts, the volume is wrong: give --flat",
                    sign));
  }
  scan.darks = nullptr;
}

}  // namespace traygrid::fbp
