#include "kernels/apps/tomography/scan/fields.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/apps/tomography/scan/samples.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

// The medians of stretches of an image's sampled rows, in which noise and single pixels count little.
using Outline = std::vector<double>;

constexpr double lit_share = 0.2;     // Of the brightest pixel. Darker ones lie outside the beam.
constexpr double shadow_ratio = 0.9;  // A shadow lets less through,
constexpr double same_ratio = 0.03;   // and beside it the beam changes by less.
constexpr double glaring_ratio = 1.3;
constexpr double leak_share = 0.02;     // Of the beam.
constexpr double dark_variation = 0.1;  // Of the darks' own level.
constexpr double least_drift = 0.005;

Outline outline_of(const ImageStack& stack, int image) {
  const std::vector<float> lines = sample_rows(stack, image);
  Outline outline;
  for (const Range part : split({0, static_cast<int>(lines.size())}, std::max(4, stack.shape().columns / 32)))
    outline.push_back(median(std::vector(lines.begin() + part.first, lines.begin() + part.end)));
  return outline;
}

std::vector<Outline> outlines_of(const ImageStack& stack) {
  std::vector<Outline> outlines(stack.shape().images);
  for (int image = 0; image < stack.shape().images; ++image) outlines[image] = outline_of(stack, image);
  return outlines;
}

double level_of(const Outline& outline) { return mean_of(outline); }

double distance(const Outline& one, const Outline& other) {
  return std::sqrt(std::inner_product(one.begin(), one.end(), other.begin(), 0.0, std::plus(),
                                      [](double a, double b) { return (a - b) * (a - b); }));
}

// The least and the greatest ratio to `reference`, where that is lit.
std::ranges::minmax_result<double> ratios(const Outline& outline, const Outline& reference) {
  const double least_light = std::max(0.0, lit_share * std::ranges::max(reference));
  std::vector<double> found;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    if (reference[i] > least_light) found.push_back(outline[i] / reference[i]);
  }
  return found.empty() ? std::ranges::minmax_result<double>{1, 1} : std::ranges::minmax(found);
}

// A drifting beam brightens some places, or dims all. The sample dims some and leaves the rest, or else makes
// the flat look like the views from both ends of the scan.
bool has_shadow(const Outline& flat, const Outline& clear, const std::vector<Outline>& views) {
  constexpr double much_nearer = 0.6;
  const auto [least, greatest] = ratios(flat, clear);
  if (least > shadow_ratio) return false;
  return std::abs(greatest - 1) < same_ratio || std::ranges::all_of(views, [&](const Outline& view) {
           return distance(flat, view) < much_nearer * distance(flat, clear);
         });
}

std::vector<float> mean_rows(const ImageStack& stack, Range images) {
  constexpr int most_images = 4;
  const int count = std::min(images.size(), most_images);
  std::vector<float> mean;
  for (int i = 0; i < count; ++i) {
    const std::vector<float> lines = sample_rows(stack, images.first + i * images.size() / count);
    mean.resize(lines.size());
    for (std::size_t pixel = 0; pixel < lines.size(); ++pixel)
      mean[pixel] += lines[pixel] / static_cast<float>(count);
  }
  return mean;
}

// Pixels two apart share a change of the beam, but not their noise.
double shared_change(const std::vector<float>& one, const std::vector<float>& other) {
  double shared = 0;
  double squares = 0;
  double light = 0;
  for (std::size_t i = 2; i < one.size(); ++i) {
    const double change = one[i] - other[i];
    shared += change * (one[i - 2] - other[i - 2]);
    squares += change * change;
    light += static_cast<double>(one[i]) * one[i];
  }
  const bool is_certain = shared > std::min(0.5, 5 / std::sqrt(one.size())) * squares;
  return is_certain && light > 0 ? std::sqrt(shared / light) : 0;
}

}  // namespace

std::vector<int> find_spoilt_flats(const Scan& scan) {
  if (!scan.flats || scan.flats->shape().images < 2) return {};
  const std::vector<Outline> flats = outlines_of(*scan.flats);
  std::vector<Outline> sound = flats;
  std::ranges::sort(sound, {}, level_of);
  const Outline usual = sound[sound.size() / 2];
  const auto glares = [&](const Outline& flat) { return ratios(flat, usual).min > glaring_ratio; };
  std::erase_if(sound, glares);
  const std::vector views{outline_of(*scan.projections, 0),
                          outline_of(*scan.projections, scan.projections->shape().images - 1)};
  std::vector<int> spoilt;
  for (int flat = 0; flat < std::ssize(flats); ++flat) {
    if (glares(flats[flat]) || has_shadow(flats[flat], sound.back(), views)) spoilt.push_back(flat);
  }
  return spoilt;
}

std::vector<int> find_lit_darks(const Scan& scan) {
  if (!scan.darks || scan.darks->shape().images < 2) return {};
  std::vector<double> levels;
  std::ranges::transform(outlines_of(*scan.darks), std::back_inserter(levels), level_of);
  const double base = std::ranges::min(levels);
  const double beam = (scan.flats ? level_of(outline_of(*scan.flats, 0)) : scan.air) - base;
  const double most = base + std::max(leak_share * beam, dark_variation * std::abs(base));
  std::vector<int> lit;
  for (int dark = 0; dark < std::ssize(levels); ++dark) {
    if (levels[dark] > most) lit.push_back(dark);
  }
  return lit;
}

double measure_drift(const Scan& scan) {
  const std::vector<Range> sets = scan.flat_sets();
  if (sets.size() < 2) return 0;
  const std::vector<float> first = mean_rows(*scan.flats, sets[0]);
  double drift = 0;
  for (const Range set : std::span(sets).subspan(1))
    drift = std::max(drift, shared_change(first, mean_rows(*scan.flats, set)));
  if (!scan.are_flat_places_known) {
    // Only a step between the two halves shows that they were taken apart.
    constexpr double least_step = 4;
    for (const Range set : sets) {
      const double within =
          shared_change(sample_rows(*scan.flats, set.first), sample_rows(*scan.flats, set.end - 1));
      if (drift < least_step * within) return 0;
    }
  }
  return drift >= least_drift ? drift : 0;
}

}  // namespace traygrid::fbp
