#include "kernels/formats/mrc.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/base/error.hpp"
#include "kernels/formats/mrc_header.hpp"
#include "kernels/formats/mrc_placement.hpp"
#include "kernels/formats/raw_stack.hpp"

namespace traygrid {
namespace {

using Axes = std::array<std::int32_t, 3>;
constexpr Axes usual_axes{1, 2, 3};

struct StoredHeader {
  MrcHeader fields;
  bool big_endian = false;
};

bool is_plausible(const MrcHeader& header) {
  constexpr std::array modes{0, 1, 2, 3, 4, 6, 12, 16, 101};
  return std::ranges::count(modes, header.mode) > 0 && header.extended_bytes >= 0 &&
         std::ranges::all_of(header.size, [](int size) { return size > 0 && size < 1 << 24; });
}

// The machine stamp is often missing or wrong, but sizes make sense in one byte order only.
std::optional<StoredHeader> read_header(const Source& source) {
  MrcHeader header{};
  if (source.size() < sizeof header) return std::nullopt;
  const auto bytes = std::as_writable_bytes(std::span(&header, 1));
  source.read(0, bytes);
  if (is_plausible(header)) return StoredHeader{header, false};
  for (std::size_t word = 0; word < bytes.size(); word += 4) std::ranges::reverse(bytes.subspan(word, 4));
  if (is_plausible(header)) return StoredHeader{header, true};
  return std::nullopt;
}

// Bytes are signed, except where IMOD has stamped the file without flagging them so.
bool has_signed_bytes(const MrcHeader& header) {
  constexpr std::int32_t imod_stamp = 1146047817;
  return header.imod_stamp != imod_stamp || (header.imod_flags & 1) != 0;
}

SampleType sample_type(const StoredHeader& header, const std::string& name) {
  using enum SampleType::Kind;
  switch (header.fields.mode) {
    case 0: return {has_signed_bytes(header.fields) ? signed_integer : unsigned_integer, 1};
    case 1: return {signed_integer, 2, header.big_endian};
    case 2: return {real, 4, header.big_endian};
    case 6: return {unsigned_integer, 2, header.big_endian};
    case 12: return {real, 2, header.big_endian};
    default:
      throw bad_input("{} has MRC mode {} (complex, colour or 4-bit): convert it to mode 0, 1, 2, 6 or 12",
                      name, header.fields.mode);
  }
}

double pixel_angstroms(const MrcHeader& header) {
  const int intervals = header.sampling[0] > 0 ? header.sampling[0] : header.size[0];
  const double size = std::abs(header.cell_angstroms[0]) / static_cast<double>(intervals);
  return std::isfinite(size) ? size : 0;
}

// Sections that are stored in another axis order, turned to X, Y, Z.
class Reordered final : public ImageStack {
 public:
  Reordered(std::shared_ptr<const ImageStack> stored, const Axes& axes)
      : stored_(std::move(stored)),
        column_axis_(axes[0] - 1),
        row_axis_(axes[1] - 1),
        section_axis_(axes[2] - 1) {
    extent_[column_axis_] = stored_->shape().columns;
    extent_[row_axis_] = stored_->shape().rows;
    extent_[section_axis_] = stored_->shape().images;
  }

  Shape shape() const override { return {extent_[2], extent_[1], extent_[0]}; }
  Block block() const override {
    return {column_axis_ == 2 ? extent_[2] : 1, column_axis_ == 1 ? extent_[1] : 1};
  }

  void read(Range images, Range rows, std::span<float> pixels) const override {
    const std::array<Range, 3> box{Range{0, extent_[0]}, rows, images};
    const std::array<std::size_t, 3> stride{1, static_cast<std::size_t>(extent_[0]),
                                            static_cast<std::size_t>(extent_[0]) * rows.size()};
    const std::size_t stored_columns = extent_[column_axis_];
    for (int section = 0; section < box[section_axis_].size(); ++section) {
      const int index = box[section_axis_].first + section;
      const std::vector<float> stored = stored_->read_pixels({index, index + 1}, box[row_axis_]);
      for (int row = 0; row < box[row_axis_].size(); ++row) {
        for (int column = 0; column < box[column_axis_].size(); ++column) {
          pixels[section * stride[section_axis_] + row * stride[row_axis_] + column * stride[column_axis_]] =
              stored[row * stored_columns + box[column_axis_].first + column];
        }
      }
    }
  }

 private:
  std::shared_ptr<const ImageStack> stored_;
  int column_axis_;  // 0 for X, 1 for Y, 2 for Z.
  int row_axis_;
  int section_axis_;
  std::array<int, 3> extent_{};  // Along X, Y and Z.
};

}  // namespace

bool looks_like_mrc(const Source& source) { return read_header(source).has_value(); }

std::vector<std::string> read_mrc_labels(const Source& source) {
  const std::string text = read_bytes(source, offsetof(MrcHeader, labels), sizeof(MrcHeader::labels));
  std::vector<std::string> labels;
  for (std::size_t start = 0; start < text.size(); start += mrc_label_bytes) {
    const std::string label = text.substr(start, mrc_label_bytes);
    if (label[0] != '\0') labels.push_back(label.substr(0, label.find('\0')));
  }
  return labels;
}

MrcPlacement read_mrc_placement(const Source& source) {
  const MrcHeader header = read_header(source).value().fields;
  const Axes axes = std::ranges::is_permutation(header.axes, usual_axes) ? header.axes : usual_axes;
  const auto finite = [](float value) { return std::isfinite(value) ? double{value} : 0; };
  MrcPlacement placement;
  for (int stored = 0; stored < 3; ++stored) {
    const int axis = axes[stored] - 1;
    const int intervals = header.sampling[axis] > 0 ? header.sampling[axis] : header.size[stored];
    placement.voxel[axis] = std::abs(finite(header.cell_angstroms[axis])) / intervals;
    placement.origin[axis] = finite(header.origin[axis]);
    placement.start[axis] = header.start[stored];
    placement.degrees[axis] = finite(header.cell_degrees[axis]);
  }
  return placement;
}

MrcFile open_mrc(const Files& files, const std::string& name) {
  std::unique_ptr<Source> source = files.open(name);
  const std::optional<StoredHeader> stored = read_header(*source);
  if (!stored) throw bad_input("{} does not start with an MRC header: if it is compressed, unpack it", name);
  const MrcHeader& header = stored->fields;
  const Shape shape = checked_shape(header.size[2], header.size[1], header.size[0], name);
  const SampleType type = sample_type(*stored, name);
  const std::uint64_t offset = sizeof header + header.extended_bytes;
  if (const std::uint64_t needed = offset + shape.pixels() * type.bytes; source->size() < needed) {
    throw bad_input("{} is truncated: it has {} bytes, but {} images of {} x {} need {}; copy it again", name,
                    source->size(), shape.images, shape.columns, shape.rows, needed);
  }
  const auto stack = open_raw_stack(files, name, offset, shape, type);
  if (header.axes != usual_axes && std::ranges::is_permutation(header.axes, usual_axes)) {
    return {std::make_shared<Reordered>(stack, header.axes), pixel_angstroms(header), offset};
  }
  return {stack, pixel_angstroms(header), offset, shape.image_pixels() * type.bytes};
}

}  // namespace traygrid
