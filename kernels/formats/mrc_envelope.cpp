#include <fmt/core.h>

#include "kernels/formats/envelope.hpp"
#include "kernels/formats/mrc_header.hpp"

namespace traygrid {
namespace {

MrcHeader volume_header(Shape shape, double voxel_angstroms, const Statistics& statistics) {
  const auto length = [&](int voxels) { return static_cast<float>(voxels * voxel_angstroms); };
  return {.size = {shape.columns, shape.rows, shape.images},
          .mode = 2,
          .sampling = {shape.columns, shape.rows, shape.images},
          .cell_angstroms = {length(shape.columns), length(shape.rows), length(shape.images)},
          .cell_degrees = {90, 90, 90},
          .axes = {1, 2, 3},
          .minimum = static_cast<float>(statistics.minimum),
          .maximum = static_cast<float>(statistics.maximum),
          .mean = static_cast<float>(statistics.mean),
          .space_group = 1,
          .version = 20140,
          .mark = {'M', 'A', 'P', ' '},
          .machine_stamp = {0x44, 0x44, 0, 0},
          .deviation = static_cast<float>(statistics.standard_deviation()),
          .label_count = 1,
          .labels = {"Traygrid"}};
}

void add_label(MrcHeader& header, const std::string& label) {
  label.copy(&header.labels.at(mrc_label_bytes * header.label_count++), mrc_label_bytes);
}

Envelope envelope_of(const MrcHeader& header) {
  const auto bytes = std::as_bytes(std::span(&header, 1));
  return {.header = {bytes.begin(), bytes.end()}};
}

}  // namespace

Envelope mrc_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics,
                      const std::vector<std::string>& labels) {
  MrcHeader header = volume_header(shape, voxel_angstroms, statistics);
  for (const std::string& label : labels) add_label(header, label);
  return envelope_of(header);
}

Envelope mrc_envelope(Shape shape, const VolumeFacts& facts, const Statistics& statistics) {
  constexpr int unsigned_16_bit_mode = 6;
  const double voxel_angstroms = facts.voxel_angstroms > 0 ? facts.voxel_angstroms : 1;
  const auto origin_along = [&](int axis) {
    return static_cast<float>(facts.origin[axis] * voxel_angstroms);
  };
  MrcHeader header = volume_header(shape, voxel_angstroms, statistics);
  if (facts.scale) header.mode = unsigned_16_bit_mode;
  header.origin = {origin_along(2), origin_along(1), origin_along(0)};
  for (const std::string& note : facts.notes) add_label(header, note);
  for (const auto& [name, value] : facts.numbers())
    add_label(header, fmt::format("{} = {:.9g}", name, value));
  return envelope_of(header);
}

Envelope mrc_stack_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics) {
  MrcHeader header = volume_header({1, shape.rows, shape.columns}, voxel_angstroms, statistics);
  header.size[2] = shape.images;
  header.space_group = 0;
  return envelope_of(header);
}

}  // namespace traygrid
