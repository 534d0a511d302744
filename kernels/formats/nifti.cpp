#include "kernels/formats/nifti.hpp"

#include <cstdint>

namespace traygrid {
namespace {

constexpr std::int16_t scanner_frame = 1;

// The fields have their names from nifti1.h.
struct NiftiHeader {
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
  char xyzt_units = 2;  // Millimetres.
  char display_and_timing[24] = {};
  char descrip[80] = "Traygrid";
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

}  // namespace

Envelope nifti_envelope(Shape shape, const std::array<float, 3>& voxel_mm) {
  const std::array size{shape.columns, shape.rows, shape.images};
  NiftiHeader header;
  for (int axis = 0; axis < 3; ++axis) {
    header.dim[axis + 1] = static_cast<std::int16_t>(size[axis]);
    header.pixdim[axis + 1] = header.srow[axis][axis] = voxel_mm[axis];
    header.qoffset[axis] = header.srow[axis][3] = voxel_mm[axis] * static_cast<float>(1 - size[axis]) / 2;
  }
  const auto bytes = std::as_bytes(std::span(&header, 1));
  return {.header = {bytes.begin(), bytes.end()}};
}

}  // namespace traygrid
