// A slab's summary holds its Repairs and then each slice's Statistics. Its pictures are each
// slice's middle line at the preview's width; after that of the volume's middle slice comes the slice itself,
// at the preview's size.
#include "kernels/apps/tomography/volume.hpp"

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/devices/parallel.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/formats/envelope.hpp"
#include "kernels/formats/preview.hpp"

namespace traygrid::fbp {
namespace {

constexpr int smallest_preview = 512;
constexpr int largest_preview = 1024;
constexpr int fewest_slices_for_side_view = 8;
constexpr int divider_lines = 4;
constexpr Tolerance slices_tolerance{.norm = 1e-3};  // One run may have been in half precision.
constexpr const char* summary_prefix = "summary-";
constexpr const char* pictures_prefix = "pictures-";

std::string slices_name(Range slab) { return fmt::format("slab-{}", slab.first); }
std::string summary_name(Range slab) { return fmt::format("{}{}", summary_prefix, slab.first); }
std::string pictures_name(Range slab) { return fmt::format("{}{}", pictures_prefix, slab.first); }

int middle_row(const VolumeLayout& layout) { return layout.rows.first + layout.rows.size() / 2; }

// Small slices are enlarged by a whole factor.
int preview_side(const VolumeLayout& layout) {
  return std::min(largest_preview, layout.side * (1 + (smallest_preview - 1) / layout.side));
}

struct VolumeFile {
  std::string name;
  Envelope envelope;
};

VolumeFile volume_file(const VolumeLayout& layout, Format format, const Statistics& statistics) {
  const Shape shape{layout.rows.size(), layout.side, layout.side};
  if (format == Format::tiff) return {"volume.tiff", tiff_envelope(shape, layout.facts)};
  if (format == Format::h5) return {"volume.h5", hdf5_envelope(shape, layout.facts)};
  const double voxel_angstroms = layout.facts.voxel_angstroms;
  std::vector<std::string> labels = layout.facts.notes;
  for (const auto& [name, value] : layout.facts.quantities)
    labels.push_back(fmt::format("{} = {:.9g}", name, value));
  return {"volume.mrc", mrc_envelope(shape, voxel_angstroms > 0 ? voxel_angstroms : 1, statistics, labels)};
}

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

// All slabs' summaries and pictures, joined.
class Summary {
 public:
  Summary(const VolumeLayout& layout, int slab_rows, const Files& made)
      : layout_(layout), side_(preview_side(layout)) {
    for (const Range slab : split(layout.rows, slab_rows)) {
      add(read_summary(*made.open(summary_name(slab))));
      add_pictures(slab, *made.open(pictures_name(slab)));
    }
  }

  Repairs repairs() const { return repairs_; }
  const Statistics& statistics() const { return statistics_; }

  // The middle slice and, below it, a cut through the middle of all slices.
  std::vector<std::byte> preview() const {
    std::vector<float> picture = middle_slice_;
    if (layout_.rows.size() >= fewest_slices_for_side_view) {
      const int height = std::clamp(layout_.rows.size() * side_ / layout_.side, 1, 2 * side_);
      picture.insert(picture.end(), static_cast<std::size_t>(divider_lines) * side_,
                     std::ranges::min(middle_slice_));
      std::ranges::copy(resize_picture(middle_lines_, side_, side_, height), std::back_inserter(picture));
    }
    return preview_png(picture, side_);
  }

 private:
  void add(const SlabSummary& slab) {
    repairs_.unusable += slab.repairs.unusable;
    repairs_.outliers += slab.repairs.outliers;
    for (const Statistics& of_slice : slab.slices) statistics_.merge(of_slice);
  }

  void add_pictures(Range slab, const Source& source) {
    std::uint64_t offset = 0;
    const auto read = [&](std::span<float> values) {
      source.read(offset, std::as_writable_bytes(values));
      offset += values.size_bytes();
    };
    for (int row = slab.first; row < slab.end; ++row) {
      middle_lines_.resize(middle_lines_.size() + side_);
      read(std::span(middle_lines_).last(side_));
      if (row != middle_row(layout_)) continue;
      middle_slice_.resize(static_cast<std::size_t>(side_) * side_);
      read(middle_slice_);
    }
  }

  VolumeLayout layout_;
  int side_;
  Repairs repairs_;
  Statistics statistics_;
  std::vector<float> middle_lines_;
  std::vector<float> middle_slice_;
};

}  // namespace

void place_slab_in_output(const VolumeLayout& layout, Range slab, Format format, Outputs& outputs) {
  const auto [name, envelope] = volume_file(layout, format, {});
  const Shape before{slab.first - layout.rows.first, layout.side, layout.side};
  outputs.place_in_output(slices_name(slab), name, envelope.header.size() + before.pixels() * sizeof(float));
}

SlabWriter::SlabWriter(VolumeLayout layout, Range slab, Repairs repairs, Outputs& outputs)
    : layout_(std::move(layout)), slab_(slab), next_row_(slab.first), outputs_(outputs) {
  outputs_.append(summary_name(slab_), std::as_bytes(std::span(&repairs, 1)));
}

void SlabWriter::write(std::span<const float> slices, int threads) {
  const std::size_t pixels = static_cast<std::size_t>(layout_.side) * layout_.side;
  const auto slice = [&](std::size_t index) { return slices.subspan(index * pixels, pixels); };
  std::vector<Statistics> statistics(slices.size() / pixels);
  parallel_for(threads, static_cast<int>(statistics.size()),
               [&](int index, int /*thread*/) { statistics[index] = Statistics::of(slice(index)); });
  for (std::size_t index = 0; index < statistics.size(); ++index, ++next_row_)
    summarise(slice(index), statistics[index]);
  outputs_.append(slices_name(slab_), std::as_bytes(slices));
}

void SlabWriter::summarise(std::span<const float> slice, const Statistics& statistics) {
  if (!std::isfinite(statistics.mean)) {
    throw unavailable("the device gave values that are not finite for row {}, from finite input", next_row_);
  }
  const int side = preview_side(layout_);
  const auto append_resized = [&](std::span<const float> picture, int height) {
    const std::vector<float> resized = resize_picture(picture, layout_.side, side, height);
    outputs_.append(pictures_name(slab_), std::as_bytes(std::span(resized)));
  };
  outputs_.append(summary_name(slab_), std::as_bytes(std::span(&statistics, 1)));
  append_resized(slice.subspan(static_cast<std::size_t>(layout_.side / 2) * layout_.side, layout_.side), 1);
  if (next_row_ == middle_row(layout_)) append_resized(slice, side);
}

bool slab_files_agree(const std::string& name, const Source& one, const Source& other) {
  if (name.starts_with(summary_prefix)) return summaries_agree(one, other);
  return floats_agree(one, other, name.starts_with(pictures_prefix) ? pictures_tolerance : slices_tolerance);
}

AssembledVolume assemble_volume(const VolumeLayout& layout, int slab_rows, Format format, ScanPlan& plan) {
  const Summary summary(layout, slab_rows, plan.made);
  const auto [name, envelope] = volume_file(layout, format, summary.statistics());
  plan.write_output(name, envelope.header);
  for (const Range slab : split(layout.rows, slab_rows)) plan.add_output(name, slices_name(slab));
  if (!envelope.trailer.empty()) plan.write_output(name, envelope.trailer);
  return {summary.repairs(), summary.preview()};
}

}  // namespace traygrid::fbp
