// A slab's summary holds its Repairs and then each slice's Statistics. Its pictures are each
// slice's middle line at the preview's width; after that of the volume's middle slice comes the slice itself,
// at the preview's size.
#include "kernels/apps/tomography/volume.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/apps/tomography/volume_encoding.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/formats/ome_zarr.hpp"
#include "kernels/formats/preview.hpp"

namespace traygrid::fbp {
namespace {

constexpr int smallest_preview = 512;
constexpr int largest_preview = 1024;
constexpr int fewest_slices_for_side_view = 8;
constexpr int divider_lines = 4;
constexpr std::uint64_t most_output_files = 80'000;
constexpr Tolerance slices_tolerance{.norm = 1e-3};  // One run may have been in half precision.
constexpr const char* summary_prefix = "summary-";
constexpr const char* pictures_prefix = "pictures-";

std::string summary_name(Range slab) { return fmt::format("{}{}", summary_prefix, slab.first); }
std::string pictures_name(Range slab) { return fmt::format("{}{}", pictures_prefix, slab.first); }

int middle_row(const VolumeLayout& layout) { return layout.rows.first + layout.rows.size() / 2; }

// Small slices are enlarged by a whole factor.
class PreviewSize {
 public:
  explicit PreviewSize(Shape volume)
      : longest_(std::max(volume.rows, volume.columns)),
        shown_(std::min(largest_preview, longest_ * (1 + (smallest_preview - 1) / longest_))) {}

  // How many pixels show so many voxels.
  int of(int voxels) const { return std::clamp(voxels * shown_ / longest_, 1, 2 * shown_); }

 private:
  int longest_;  // This is a slice's longer side, and `shown_` is the same in the preview.
  int shown_;
};

struct SlabSummary {
  Repairs repairs;
  std::vector<Statistics> slices;
};

SlabSummary read_summary(const Source& source) {
  SlabSummary summary;
  constexpr std::size_t head_bytes = sizeof(Repairs);
  source.read(0, std::as_writable_bytes(std::span(&summary.repairs, 1)));
  summary.slices.resize((source.size() - head_bytes) / sizeof(Statistics));
  source.read(head_bytes, std::as_writable_bytes(std::span(summary.slices)));
  return summary;
}

bool summaries_agree(const Source& one, const Source& other) {
  if (one.size() != other.size() || one.size() < sizeof(Repairs)) return false;
  const SlabSummary first = read_summary(one);
  const SlabSummary second = read_summary(other);
  // Rounding may decide whether a pixel is an outlier.
  const auto [fewer, more] = std::minmax(first.repairs.outliers, second.repairs.outliers);
  return first.repairs.unusable == second.repairs.unusable && more - fewer <= 1 + fewer / 100 &&
         std::ranges::equal(first.slices, second.slices,
                            [](const Statistics& ours, const Statistics& theirs) {
                              return statistics_agree(ours, theirs, slices_tolerance);
                            });
}

// The middle slice and, below it, a cut through the middle of all slices.
std::vector<std::byte> draw_preview(const VolumeLayout& layout, int slab_rows, const Files& made) {
  const PreviewSize size(layout.shape());
  const int width = size.of(layout.x().size());
  std::vector<float> picture(static_cast<std::size_t>(size.of(layout.y().size())) * width);
  std::vector<float> middle_lines;
  for (const Range slab : split(layout.rows, slab_rows)) {
    const std::unique_ptr<Source> source = made.open(pictures_name(slab));
    std::uint64_t offset = 0;
    const auto read = [&](std::span<float> values) {
      source->read(offset, std::as_writable_bytes(values));
      offset += values.size_bytes();
    };
    for (int row = slab.first; row < slab.end; ++row) {
      middle_lines.resize(middle_lines.size() + width);
      read(std::span(middle_lines).last(width));
      if (row == middle_row(layout)) read(picture);
    }
  }
  if (layout.rows.size() >= fewest_slices_for_side_view) {
    const int height = size.of(layout.rows.size());
    picture.insert(picture.end(), static_cast<std::size_t>(divider_lines) * width, std::ranges::min(picture));
    std::ranges::copy(resize_picture(middle_lines, width, width, height), std::back_inserter(picture));
  }
  return preview_png(picture, width);
}

}  // namespace

void expect_volume(const VolumeLayout& layout, ScanPlan& plan) {
  const Shape shape = layout.shape();
  if (shape.pixels() == 0) return;  // Only stitched slices reach such a region.
  std::uint64_t encoded_voxels = layout.storage.needs_encoding() ? shape.pixels() : 0;
  plan.output_files = 1;
  if (layout.storage.format == Format::zarr) {
    encoded_voxels = 0;
    for (const ZarrLevel& level : zarr_levels(shape)) {
      encoded_voxels += level.chunks().pixels() * level.chunk.pixels();
      plan.output_files += level.chunks().pixels() + 1;
    }
  }
  const std::size_t voxel_bytes =
      layout.storage.type == VoxelType::uint16 ? sizeof(std::uint16_t) : sizeof(float);
  plan.output_bytes = shape.pixels() * sizeof(float) + encoded_voxels * voxel_bytes;
}

void check_output_files(std::uint64_t files) {
  if (files <= most_output_files) return;
  throw too_large(
      "the volumes would have {} files, past a job's limit of {}: divide the scans among "
      "several jobs, or choose another --format",
      files, most_output_files);
}

void place_slab_in_output(const VolumeLayout& layout, Range slab, Outputs& outputs) {
  if (layout.storage.needs_encoding()) return;
  outputs.place_in_output(slices_name(slab), layout.output_name(), layout.offset_of(slab));
}

SlabWriter::SlabWriter(VolumeLayout layout, Range slab, Repairs repairs, Outputs& outputs)
    : layout_(std::move(layout)), slab_(slab), next_row_(slab.first), outputs_(outputs) {
  outputs_.append(summary_name(slab_), std::as_bytes(std::span(&repairs, 1)));
}

void SlabWriter::write(std::span<const float> slices, int threads) {
  slices = crop(slices, threads);
  const std::size_t pixels = layout_.shape().image_pixels();
  const auto slice = [&](std::size_t index) { return slices.subspan(index * pixels, pixels); };
  std::vector<Statistics> statistics(slices.size() / pixels);
  parallel_for(threads, static_cast<int>(statistics.size()),
               [&](int index, int /*thread*/) { statistics[index] = Statistics::of(slice(index)); });
  for (std::size_t index = 0; index < statistics.size(); ++index, ++next_row_)
    summarise(slice(index), statistics[index]);
  outputs_.append(slices_name(slab_), std::as_bytes(slices));
}

std::span<const float> SlabWriter::crop(std::span<const float> slices, int threads) {
  const std::size_t side = layout_.side;
  const std::size_t pixels = layout_.shape().image_pixels();
  if (pixels == side * side) return slices;
  const std::size_t count = slices.size() / (side * side);
  const Range x = layout_.x();
  const Range y = layout_.y();
  cropped_.resize(count * pixels);
  parallel_for(threads, static_cast<int>(count), [&](int slice, int /*thread*/) {
    float* next = &cropped_[slice * pixels];
    for (int row = y.first; row < y.end; ++row)
      next = std::copy_n(&slices[(slice * side + row) * side + x.first], x.size(), next);
  });
  return cropped_;
}

void SlabWriter::summarise(std::span<const float> slice, const Statistics& statistics) {
  if (!std::isfinite(statistics.mean)) {
    throw unavailable("the device gave values that are not finite for row {}, from finite input", next_row_);
  }
  const Shape shape = layout_.shape();
  const PreviewSize size(shape);
  const auto append_resized = [&](std::span<const float> picture, int height) {
    const std::vector<float> resized = resize_picture(picture, shape.columns, size.of(shape.columns), height);
    outputs_.append(pictures_name(slab_), std::as_bytes(std::span(resized)));
  };
  outputs_.append(summary_name(slab_), std::as_bytes(std::span(&statistics, 1)));
  append_resized(slice.subspan(static_cast<std::size_t>(shape.rows / 2) * shape.columns, shape.columns), 1);
  if (next_row_ == middle_row(layout_)) append_resized(slice, size.of(shape.rows));
}

bool slab_files_agree(const std::string& name, const Source& one, const Source& other) {
  if (const std::optional<bool> verdict = encoded_files_agree(name, one, other)) return *verdict;
  if (name.starts_with(summary_prefix)) return summaries_agree(one, other);
  return floats_agree(one, other, name.starts_with(pictures_prefix) ? pictures_tolerance : slices_tolerance);
}

AssembledVolume assemble_volume(const VolumeLayout& layout, int slab_rows, ScanPlan& plan) {
  Repairs repairs;
  Statistics statistics;
  for (const Range slab : split(layout.rows, slab_rows)) {
    const SlabSummary summary = read_summary(*plan.made.open(summary_name(slab)));
    tg::add(repairs, summary.repairs);
    for (const Statistics& of_slice : summary.slices) statistics.merge(of_slice);
  }
  layout.storage.needs_encoding()
      ? begin_encoding(layout, slab_rows, {statistics.minimum, statistics.maximum}, plan)
      : publish_slabs(layout, slab_rows, slices_name, statistics, plan);
  return {repairs, draw_preview(layout, slab_rows, plan.made)};
}

void publish_slabs(const VolumeLayout& layout, int slab_rows, std::string (*file_of)(Range slab),
                   const Statistics& statistics, ScanPlan& plan) {
  const std::string name = layout.output_name();
  const Envelope envelope = layout.envelope(statistics);
  plan.write_output(name, envelope.header);
  for (const Range slab : split(layout.rows, slab_rows)) plan.add_output(name, file_of(slab));
  if (!envelope.trailer.empty()) plan.write_output(name, envelope.trailer);
}

}  // namespace traygrid::fbp
