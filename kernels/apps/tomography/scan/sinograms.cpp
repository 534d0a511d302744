#include "kernels/apps/tomography/scan/sinograms.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "kernels/apps/tomography/scan/attenuation.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::fbp {
namespace {

constexpr float unusable = std::numeric_limits<float>::quiet_NaN();
constexpr float largest_integral = 1e18F;  // Beyond it, sums could overflow.
constexpr int tile_pixels =
    1 << 17;  // What one thread reads at a time, where the file allows: it stays in the cache.

// `range`, cut at the multiples of `length`.
std::vector<Range> split_aligned(Range range, int length) {
  std::vector<Range> pieces = split({range.first - range.first % length, range.end}, length);
  pieces.front().first = range.first;
  return pieces;
}

// Cuts that never pass through a block, so that nothing is decoded twice.
struct Tiling {
  std::vector<Range> images;
  std::vector<Range> rows;
};

Tiling tile(const ImageStack& stack, Range images, Range rows) {
  const Block block = stack.block();
  const auto blocks_that_fit = [&](int image_count, int row_count) {
    return static_cast<int>(std::max<std::uint64_t>(
        1, tile_pixels / Shape{image_count, row_count, stack.shape().columns}.pixels()));
  };
  const int tile_rows = block.rows * blocks_that_fit(block.images, block.rows);
  const int tile_images =
      block.images * blocks_that_fit(block.images, std::min(tile_rows, std::max(rows.size(), block.rows)));
  return {split_aligned(images, tile_images), split_aligned(rows, tile_rows)};
}

// Most lines have none, so this looks at all values at once.
bool has_gaps(std::span<const float> line) {
  const float* values = line.data();
  const std::size_t count = line.size();
  int gaps = 0;
#pragma omp simd reduction(| : gaps)
  for (std::size_t i = 0; i < count; ++i) gaps |= static_cast<int>(std::isnan(values[i]));
  return gaps != 0;
}

std::uint64_t repair_line(std::span<float> line) {
  if (!has_gaps(line)) return 0;
  const auto is_nan = [](float value) { return std::isnan(value); };
  std::uint64_t count = 0;
  for (auto gap = std::ranges::find_if(line, is_nan); gap != line.end();) {
    const auto end = std::find_if_not(gap, line.end(), is_nan);
    const float fallback = end != line.end() ? *end : 0;
    const float left = gap != line.begin() ? gap[-1] : fallback;
    const float right = end != line.end() ? *end : left;
    const auto length = end - gap;
    for (int i = 0; i < length; ++i) {
      gap[i] = std::lerp(left, right, static_cast<float>(i + 1) / static_cast<float>(length + 1));
    }
    count += length;
    gap = std::find_if(end, line.end(), is_nan);
  }
  return count;
}

// The mean of a band of rows over several images, each pixel without its brightest value if that is wild.
class FieldMean {
 public:
  explicit FieldMean(std::size_t size) : sums_(size), peaks_(size, -std::numeric_limits<float>::infinity()) {}

  void add(std::span<const float> pixels) {
    for (std::size_t start = 0; start < pixels.size(); start += sums_.size(), ++count_) {
#pragma omp simd
      for (std::size_t i = 0; i < sums_.size(); ++i) {
        sums_[i] += pixels[start + i];
        peaks_[i] = std::max(peaks_[i], pixels[start + i]);
      }
    }
  }

  void write(std::span<float> mean) const {
    std::ranges::transform(sums_, mean.begin(), [&](double sum) { return static_cast<float>(sum / count_); });
  }

  // Mends one line of what `write` gave, and returns how many pixels changed. `light` is empty for flats.
  int mend(std::size_t start, std::span<float> mean, std::span<const float> light) const {
    constexpr float least_flat_excess = 0.2F;
    constexpr float least_dark_excess = 0.02F;
    constexpr float noise_margin = 8;
    const auto rest = [&](std::size_t i) {
      return static_cast<float>((sums_[start + i] - peaks_[start + i]) / (count_ - 1));
    };
    const auto excess = [&](std::size_t i) { return std::fmax(peaks_[start + i] - rest(i), 0.0F); };
    int mended = 0;
    std::optional<float> usual;
    for (std::size_t i = 0; count_ > 1 && i < mean.size(); ++i) {
      if (excess(i) <= (light.empty() ? least_flat_excess * rest(i) : least_dark_excess * light[i])) continue;
      if (!usual) {
        std::vector<float> excesses(mean.size());
        for (std::size_t j = 0; j < mean.size(); ++j) excesses[j] = excess(j);
        usual = quantile(std::move(excesses), 0.75);
      }
      if (excess(i) <= std::max(noise_margin * *usual, least_counts)) continue;
      mean[i] = rest(i);
      ++mended;
    }
    return mended;
  }

 private:
  static constexpr float least_counts = 10;  // Fewer are the noise of a detector that counts photons.

  std::vector<double> sums_;
  std::vector<float> peaks_;
  int count_ = 0;
};

// A pixel that is saturated in all flats, while those around it are far from that, measures no beam.
void mark_saturated(std::span<float> flat) {
  constexpr float saturated = 65'535;
  for (std::size_t i = 2; i + 2 < flat.size(); ++i) {
    if (flat[i] == saturated && std::fmax(flat[i - 2], flat[i + 2]) < 0.8F * saturated) flat[i] = unusable;
  }
}

}  // namespace

SinogramReader::SinogramReader(const Scan& scan, Range rows, int threads)
    : projections_(scan.projections),
      rows_(rows),
      source_rows_(scan.turning().source_rows(rows)),
      threads_(threads),
      despeckles_(scan.despeckles) {
  if (scan.axis_degrees != 0) turning_ = scan.turning();
  if (!scan.takes_logarithm()) return;
  const std::size_t pixels = Shape{1, source_rows_.size(), projections_->shape().columns}.pixels();
  if (!scan.flats) {
    beams_.push_back({0, Image(pixels, scan.air)});
  } else if (!scan.interpolates_flats) {
    beams_.push_back({0, mean_image(*scan.flats, {0, scan.flats->shape().images}, {})});
  } else {
    for (const Range set : scan.flat_sets())
      beams_.push_back({scan.flat_places[set.first], mean_image(*scan.flats, set, {})});
    std::ranges::stable_sort(beams_, {}, &Beam::place);
  }
  dark_ =
      scan.darks ? mean_image(*scan.darks, {0, scan.darks->shape().images}, beams_[0].pixels) : Image(pixels);
  for (Beam& beam : beams_) std::ranges::transform(beam.pixels, dark_, beam.pixels.begin(), std::minus());
}

std::vector<float> SinogramReader::read(Range views) const {
  const int columns = (turning_ ? turning_->shape() : projections_->shape()).columns;
  std::vector<float> sinograms(Shape{views.size(), rows_.size(), columns}.pixels());
  read(views, sinograms);
  return sinograms;
}

void SinogramReader::read(Range views, std::span<float> sinograms) const {
  if (turning_) return read_and_turn(views, sinograms);
  const ImageStack& stack = *projections_;
  const std::size_t columns = stack.shape().columns;
  const Tiling tiling = tile(stack, views, rows_);
  parallel_for(threads_, static_cast<int>(tiling.images.size() * tiling.rows.size()),
               [&](int item, int /*thread*/) {
                 const Range images = tiling.images[item / tiling.rows.size()];
                 const Range rows = tiling.rows[item % tiling.rows.size()];
                 const std::vector<float> pixels = stack.read_pixels(images, rows);
                 const float* measured = pixels.data();
                 for (int view = images.first; view < images.end; ++view) {
                   for (int row = rows.first; row < rows.end; ++row, measured += columns) {
                     const std::size_t line =
                         static_cast<std::size_t>(row - rows_.first) * views.size() + (view - views.first);
                     correct({measured, columns}, view, row, sinograms.subspan(line * columns, columns));
                   }
                 }
               });
}

// Flats and darks belong to the detector's pixels, so they are applied before the turning.
void SinogramReader::read_and_turn(Range views, std::span<float> sinograms) const {
  constexpr std::size_t most_pixels = 1 << 23;
  const int columns = projections_->shape().columns;
  const std::size_t band_pixels = Shape{1, source_rows_.size(), columns}.pixels();
  const std::size_t turned_columns = turning_->shape().columns;
  const std::vector<Range> parts = split_aligned(
      views,
      static_cast<int>(std::clamp<std::size_t>(most_pixels / band_pixels, 1, projections_->block().images)));
  parallel_for(threads_, static_cast<int>(parts.size()), [&](int item, int /*thread*/) {
    std::vector<float> pixels = projections_->read_pixels(parts[item], source_rows_);
    Image integrals(band_pixels);
    for (int view = parts[item].first; view < parts[item].end; ++view) {
      const auto band = std::span(pixels).subspan((view - parts[item].first) * band_pixels, band_pixels);
      for (int row = source_rows_.first; row < source_rows_.end; ++row) {
        const std::size_t start = static_cast<std::size_t>(row - source_rows_.first) * columns;
        correct(band.subspan(start, columns), view, row, std::span(integrals).subspan(start, columns));
      }
      std::ranges::copy(integrals, band.begin());
      repair(band, columns);
      for (int row = rows_.first; row < rows_.end; ++row) {
        const std::size_t line =
            static_cast<std::size_t>(row - rows_.first) * views.size() + (view - views.first);
        turning_->turn_row(band, integrals, source_rows_, row,
                           sinograms.subspan(line * turned_columns, turned_columns));
      }
    }
  });
}

SinogramReader::Image SinogramReader::mean_image(const ImageStack& stack, Range images,
                                                 std::span<const float> light) {
  const std::size_t columns = stack.shape().columns;
  Image mean(source_rows_.size() * columns);
  const Tiling tiling = tile(stack, images, source_rows_);
  std::atomic<std::uint64_t> outliers = 0;
  parallel_for(threads_, static_cast<int>(tiling.rows.size()), [&](int item, int /*thread*/) {
    const Range rows = tiling.rows[item];
    const std::size_t first = (rows.first - source_rows_.first) * columns;
    const auto band = std::span(mean).subspan(first, rows.size() * columns);
    FieldMean field(band.size());
    for (const Range part : tiling.images) field.add(stack.read_pixels(part, rows));
    field.write(band);
    for (std::size_t start = 0; despeckles_ && start < band.size(); start += columns) {
      outliers += field.mend(start, band.subspan(start, columns),
                             light.empty() ? light : light.subspan(first + start, columns));
      if (light.empty()) mark_saturated(band.subspan(start, columns));
    }
  });
  outliers_ += outliers;
  return mean;
}

// The comparison is written so that NaN fails it.
void SinogramReader::correct(std::span<const float> measured, int view, int row,
                             std::span<float> integrals) const {
  if (beams_.empty()) {
    std::ranges::transform(measured, integrals.begin(),
                           [](float value) { return std::abs(value) < largest_integral ? value : unusable; });
    return;
  }
  const std::size_t start = (row - source_rows_.first) * measured.size();
  const auto next = std::ranges::upper_bound(beams_, view, {}, &Beam::place);
  const float* beam = &(next == beams_.begin() ? *next : next[-1]).pixels[start];
  if (next != beams_.begin() && next != beams_.end()) {
    const float share =
        (static_cast<float>(view - next[-1].place) + 0.5F) / static_cast<float>(next->place - next[-1].place);
    const float* later = &next->pixels[start];
#pragma omp simd
    for (std::size_t i = 0; i < integrals.size(); ++i) integrals[i] = beam[i] + share * (later[i] - beam[i]);
    beam = integrals.data();
  }
  to_line_integrals(measured.data(), &dark_[start], beam, integrals);
}

std::uint64_t repair(std::span<float> sinograms, int columns) {
  std::uint64_t count = 0;
  for (std::size_t start = 0; start < sinograms.size(); start += columns) {
    count += repair_line(sinograms.subspan(start, columns));
  }
  return count;
}

}  // namespace traygrid::fbp
