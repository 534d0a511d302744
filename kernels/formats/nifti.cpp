#include "kernels/formats/nifti.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "common/base/error.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/samples.hpp"

namespace traygrid {
namespace {

constexpr std::uint64_t most_voxels = 1 << 28;

// The fields have their names from nifti1.h.
struct NiftiHeader {
  static constexpr std::int16_t scanner_frame = 1;
  static constexpr char millimetres = 2;
  static constexpr char seconds = 8;

  std::int32_t sizeof_hdr = 348;
  char unused[36] = {};
  std::int16_t dim[8] = {3, 1, 1, 1, 1, 1, 1, 1};
  char intent[14] = {};
  std::int16_t datatype = 16;  // Floats.
  std::int16_t bitpix = 32;
  std::int16_t slice_start = 0;
  float pixdim[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  float vox_offset = 352;
  float scl_slope = 1;
  float scl_inter = 0;
  char slice_order[3] = {};
  char xyzt_units = millimetres;
  char display_and_slice_duration[12] = {};
  float toffset = 0;
  char extremes[8] = {};
  char descrip[80] = {};
  char aux_file[24] = {};
  std::int16_t qform_code = scanner_frame;
  std::int16_t sform_code = scanner_frame;
  float quatern[3] = {};
  float qoffset[3] = {};
  float srow[3][4] = {};
  char intent_name[16] = {};
  char magic[4] = "n+1";
  char extension[4] = {};
};
static_assert(sizeof(NiftiHeader) == 352);

static_assert(offsetof(NiftiHeader, magic) == 344);

// Reverses the bytes of the fields that `read_nifti` uses.
void swap_bytes(NiftiHeader& header) {
  const auto reverse_each = [](auto& field, std::size_t width) {
    const auto bytes = std::as_writable_bytes(std::span(&field, 1));
    for (std::size_t i = 0; i < bytes.size(); i += width) std::ranges::reverse(bytes.subspan(i, width));
  };
  const auto swap_all = [&](auto&... fields) {
    (reverse_each(fields, sizeof(std::remove_all_extents_t<std::remove_reference_t<decltype(fields)>>)), ...);
  };
  swap_all(header.sizeof_hdr, header.dim, header.datatype, header.pixdim, header.vox_offset, header.scl_slope,
           header.scl_inter, header.qform_code, header.sform_code, header.quatern, header.qoffset,
           header.srow);
}

SampleType sample_type(const NiftiHeader& header, bool big_endian, const std::string& name) {
  using enum SampleType::Kind;
  switch (header.datatype) {
    case 2: return {unsigned_integer, 1, big_endian};
    case 4: return {signed_integer, 2, big_endian};
    case 8: return {signed_integer, 4, big_endian};
    case 16: return {real, 4, big_endian};
    case 64: return {real, 8, big_endian};
    case 256: return {signed_integer, 1, big_endian};
    case 512: return {unsigned_integer, 2, big_endian};
    case 768: return {unsigned_integer, 4, big_endian};
    default: throw bad_input("{} has voxels of NIfTI's type {}: save it with floats", name, header.datatype);
  }
}

// The affine has precedence over the quaternion. A file with neither gives only the sizes of its voxels.
void place_voxels(const NiftiHeader& header, NiftiVolume& volume) {
  const bool has_quaternion = header.qform_code > 0;
  const auto [b, c, d] = has_quaternion ? std::to_array(header.quatern) : std::array<float, 3>{};
  const float a = std::sqrt(std::max(1 - b * b - c * c - d * d, 0.0F));
  const float turn[3][3] = {{a * a + b * b - c * c - d * d, 2 * (b * c - a * d), 2 * (b * d + a * c)},
                            {2 * (b * c + a * d), a * a + c * c - b * b - d * d, 2 * (c * d - a * b)},
                            {2 * (b * d - a * c), 2 * (c * d + a * b), a * a + d * d - b * b - c * c}};
  const std::array sides{header.pixdim[1], header.pixdim[2],
                         has_quaternion && header.pixdim[0] < 0 ? -header.pixdim[3] : header.pixdim[3]};
  const int unit = header.xyzt_units & 7;
  const float mm = unit == 1 ? 1000 : unit == 3 ? 0.001F : 1;
  const bool has_affine = header.sform_code > 0;
  for (int row = 0; row < 3; ++row) {
    volume.first_mm[row] = mm * (has_affine ? header.srow[row][3] : has_quaternion ? header.qoffset[row] : 0);
    for (int axis = 0; axis < 3; ++axis)
      volume.steps_mm[axis][row] = mm * (has_affine ? header.srow[row][axis] : turn[row][axis] * sides[axis]);
  }
}

}  // namespace

Envelope nifti_envelope(Shape shape, const std::array<float, 3>& voxel_mm, std::string_view description,
                        const NiftiValues& values) {
  const std::array size{shape.columns, shape.rows, shape.images};
  NiftiHeader header;
  description.copy(header.descrip, sizeof header.descrip - 1);
  values.unit.copy(header.intent_name, sizeof header.intent_name - 1);
  if (values.frames > 0) {
    header.dim[0] = 4;
    header.dim[4] = static_cast<std::int16_t>(values.frames);
    header.pixdim[4] = values.frame_s;
    header.toffset = values.first_s;
    header.xyzt_units = NiftiHeader::millimetres | NiftiHeader::seconds;
  }
  for (int axis = 0; axis < 3; ++axis) {
    header.dim[axis + 1] = static_cast<std::int16_t>(size[axis]);
    header.pixdim[axis + 1] = header.srow[axis][axis] = voxel_mm[axis];
    header.qoffset[axis] = header.srow[axis][3] = voxel_mm[axis] * static_cast<float>(1 - size[axis]) / 2;
  }
  const auto bytes = std::as_bytes(std::span(&header, 1));
  return {.header = {bytes.begin(), bytes.end()}};
}

NiftiVolume read_nifti(const Files& files, const std::string& name) {
  const auto source = open_unpacked(files, name);
  NiftiHeader header{.magic = {}};
  if (source->size() >= sizeof header) source->read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (!std::ranges::equal(header.magic, NiftiHeader{}.magic))
    throw bad_input("{} is no NIfTI-1 image in a single file: save it as .nii or .nii.gz", name);
  const bool big_endian = header.sizeof_hdr != NiftiHeader{}.sizeof_hdr;
  if (big_endian) swap_bytes(header);

  NiftiVolume volume{.size = {1, 1, 1}};
  std::uint64_t voxels = 1;
  for (int axis = 0; axis < std::min<int>(header.dim[0], 7); ++axis) {
    const int size = header.dim[axis + 1];
    voxels *= size;
    if (size < 1 || (axis >= 3 && size > 1) || voxels > most_voxels)
      throw bad_input("{} is not one volume of up to {} voxels: its axis {} has {}", name, most_voxels,
                      axis + 1, size);
    if (axis < 3) volume.size[axis] = size;
  }
  const SampleType type = sample_type(header, big_endian, name);
  const double offset =
      std::isfinite(header.vox_offset) ? std::max<double>(header.vox_offset, sizeof header) : 0;
  if (offset == 0 || offset + static_cast<double>(voxels * type.bytes) > static_cast<double>(source->size()))
    throw bad_input("{} is truncated: copy it again", name);
  volume.voxels.resize(voxels);
  read_samples(type, *source, static_cast<std::uint64_t>(offset), volume.voxels);
  if (std::isnormal(header.scl_slope)) {
    const float intercept = std::isfinite(header.scl_inter) ? header.scl_inter : 0;
    for (float& value : volume.voxels) value = header.scl_slope * value + intercept;
  }
  place_voxels(header, volume);
  return volume;
}

}  // namespace traygrid
