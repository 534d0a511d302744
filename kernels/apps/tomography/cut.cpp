#include "kernels/apps/tomography/cut.hpp"

#include <algorithm>

#include "kernels/apps/tomography/corrections/paganin.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::uint64_t buffer_pixels =
    1 << 26;  // 256 MB: the most for a pack's sinograms, and for its slices.
constexpr std::uint64_t small_scan_pixels = 1 << 25;
constexpr std::uint64_t working_bytes = 128 << 20;  // For the reconstructor, and for tiles being read.
constexpr int efficient_rows = 16;                  // Devices reconstruct this many slices side by side.
constexpr int fewest_packs = 4;

// One core takes about so long to read and correct a pixel, and to add a view to a voxel.
constexpr double pixel_seconds = 2e-8;
constexpr double update_seconds = 2e-10;

int count_that_fits(std::uint64_t pixels_each) {
  return static_cast<int>(std::max<std::uint64_t>(1, buffer_pixels / pixels_each));
}

}  // namespace

int slices_that_fit(Shape scan) {
  return count_that_fits(Shape{1, std::max(scan.images, scan.columns), scan.columns}.pixels());
}

tg::Cost cost_of_slices(Shape scan, Range rows) {
  const auto pixels = static_cast<double>(Shape{scan.images, rows.size(), scan.columns}.pixels());
  const int fitting = slices_that_fit(scan);
  const int share = divide_up(rows.size(), fewest_packs);
  // Tensor cores take as long for half a group as for a whole one, which is worth twice the memory.
  return {.core_seconds = pixels * (pixel_seconds + scan.columns * update_seconds),
          .most_items = std::min(fitting, share),
          .grain = efficient_rows,
          .gpu_items = std::min({slices_in_group, 2 * fitting, share})};
}

bool needs_regrouping(const ImageStack& projections, const Options& options, int slab_rows,
                      int rows_for_one) {
  if (options.paganin_pixels) return true;
  // Regrouping writes and reads the scan once more, which costs about as much as decoding it twice.
  return std::max(projections.block().rows, rows_for_one / 2) > 2 * std::max(slab_rows, efficient_rows) &&
         !is_small(projections.shape());
}

tg::Cost cost_of_views(const ImageStack& projections, Range rows) {
  const Shape scan = projections.shape();
  return {.core_seconds =
              static_cast<double>(Shape{scan.images, rows.size(), scan.columns}.pixels()) * pixel_seconds,
          .most_items = count_that_fits(Shape{1, rows.size(), scan.columns}.pixels()),
          .grain = projections.block().images};
}

int choose_survey_rows(Shape views) {
  constexpr int most_rows = 128;
  return std::min(most_rows, count_that_fits(Shape{views.images, 1, views.columns}.pixels()));
}

bool is_small(Shape scan) { return scan.pixels() <= small_scan_pixels; }

std::uint64_t slab_memory_bytes(Shape scan, int slab_rows, Method method) {
  const Shape sinograms{slab_rows, scan.images, scan.columns};
  const Shape slices{std::min(slab_rows, slices_in_group), scan.columns, scan.columns};
  // Complex spectra of the views and of the slice, each up to three times as wide.
  const Shape spectra{method == Method::fourier ? 2 * 3 : 0, scan.images + scan.columns, scan.columns};
  return (sinograms.pixels() + slices.pixels() + spectra.pixels()) * sizeof(float) + working_bytes;
}

std::uint64_t batch_memory_bytes(Shape scan, Range rows, int batch_views, const Options& options) {
  constexpr int spare_images = 6;  // The mean flat and dark, and images being decoded.
  const int padding = options.paganin_pixels ? 2 * paganin_reach(*options.paganin_pixels) : 0;
  const Shape images{batch_views + spare_images, rows.size(), scan.columns};
  const Shape complex_padding{2, rows.size(), padding};
  return (images.pixels() + complex_padding.pixels()) * sizeof(float) + working_bytes;
}

}  // namespace traygrid::fbp
