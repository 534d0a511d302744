// A slab's file holds, for each trial, its negative share and then its tile of the sheet, all as floats.
#include "kernels/apps/tomography/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "kernels/formats/preview.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::fbp {
namespace {

constexpr const char* trials_prefix = "trials-";
constexpr int widest_sheet = 4096;
constexpr int widest_tile = 640;
constexpr int smallest_tile = 256;  // Where the sheet has room, smaller slices are enlarged.

std::string trials_name(Range slab) { return fmt::format("{}{}", trials_prefix, slab.first); }

// A tile never shrinks its slice, which would hide an error of a pixel. It shows the region's middle instead.
struct Sheet {
  explicit Sheet(const VolumeLayout& layout)
      : across(static_cast<int>(std::ceil(std::sqrt(layout.rows.size())))),
        down(1 + (layout.rows.size() - 1) / across),
        shown(std::min({layout.x().size(), layout.y().size(), widest_tile, widest_sheet / across})),
        tile(shown * std::min(1 + (smallest_tile - 1) / shown, widest_sheet / across / shown)) {}

  int across;  // In tiles.
  int down;
  int shown;  // The side of what a tile shows of its slice.
  int tile;
};

// A wrong centre smears each feature into an arc with a negative side. Only the middle circle counts.
float negative_share(std::span<const float> slice, int side) {
  double negative = 0;
  double all = 0;
  const int radius = side / 2;
  for (int row = 0; row < side; ++row) {
    const auto reach = static_cast<int>(std::sqrt(radius * radius - (row - radius) * (row - radius)));
    for (int column = radius - reach; column < radius + reach; ++column) {
      const float value = slice[static_cast<std::size_t>(row) * side + column];
      negative -= std::min(value, 0.0F);
      all += std::abs(value);
    }
  }
  return all > 0 ? static_cast<float>(negative / all) : 0;
}

}  // namespace

void write_trial(const VolumeLayout& layout, Range slab, std::span<const float> slice, Outputs& outputs) {
  const Sheet sheet(layout);
  const std::size_t top = layout.y().first + (layout.y().size() - sheet.shown) / 2;
  const std::size_t left = layout.x().first + (layout.x().size() - sheet.shown) / 2;
  std::vector<float> middle;
  for (int row = 0; row < sheet.shown; ++row)
    std::copy_n(&slice[(top + row) * layout.side + left], sheet.shown, std::back_inserter(middle));
  write_values(outputs, trials_name(slab), std::array{negative_share(slice, layout.side)});
  write_values(outputs, trials_name(slab), resize_picture(middle, sheet.shown, sheet.tile, sheet.tile));
}

bool is_trial_file(const std::string& name) { return name.starts_with(trials_prefix); }

void present_trials(const VolumeLayout& layout, int slab_rows, std::span<const double> centers,
                    ScanPlan& plan) {
  const Sheet sheet(layout);
  const int width = sheet.across * sheet.tile;
  std::vector<float> picture(Shape{sheet.down, sheet.tile, width}.pixels());
  std::vector<Label> labels;
  std::string table = "slice,center,negative_share\n";
  for (const Range slab : split(layout.rows, slab_rows)) {
    const std::vector<float> values = read_values<float>(*plan.made.open(trials_name(slab)));
    const float* next = values.data();
    for (int trial = slab.first; trial < slab.end; ++trial) {
      const Label label{trial / sheet.across * sheet.tile, trial % sheet.across * sheet.tile,
                        fmt::format("{:.10g}", centers[trial])};
      table += fmt::format("{},{},{:.6f}\n", trial, label.text, *next++);
      for (int row = label.row; row < label.row + sheet.tile; ++row, next += sheet.tile)
        std::copy_n(next, sheet.tile, &picture[static_cast<std::size_t>(row) * width + label.column]);
      labels.push_back(label);
    }
  }
  plan.write_output("centers.csv", table);
  plan.write_output("preview.png", preview_png(picture, width, labels));
}

}  // namespace traygrid::fbp
