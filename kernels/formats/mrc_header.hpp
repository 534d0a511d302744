// The 1024 bytes that start an MRC2014 file. Comments give the standard's names.
#pragma once

#include <array>
#include <cstdint>

namespace traygrid {

inline constexpr std::size_t mrc_label_bytes = 80;

struct MrcHeader {
  std::array<std::int32_t, 3> size;      // NX, NY, NZ: columns, rows and sections as stored.
  std::int32_t mode;                     // MODE
  std::array<std::int32_t, 3> start;     // NXSTART, ...
  std::array<std::int32_t, 3> sampling;  // MX, MY, MZ: intervals along the cell's X, Y and Z.
  std::array<float, 3> cell_angstroms;   // CELLA
  std::array<float, 3> cell_degrees;     // CELLB
  std::array<std::int32_t, 3> axes;      // MAPC, MAPR, MAPS: 1 for X, 2 for Y, 3 for Z.
  float minimum;                         // DMIN
  float maximum;                         // DMAX
  float mean;                            // DMEAN
  std::int32_t space_group;              // ISPG: 0 for images, 1 for a volume.
  std::int32_t extended_bytes;           // NSYMBT: between this header and the data.
  std::array<std::int32_t, 3> unused;
  std::int32_t version;  // NVERSION
  std::array<std::int32_t, 10> unused_before_imod;
  std::int32_t imod_stamp;
  std::int32_t imod_flags;
  std::array<std::int32_t, 9> unused_after_imod;
  std::array<float, 3> origin;                // ORIGIN
  std::array<char, 4> mark;                   // MAP
  std::array<std::uint8_t, 4> machine_stamp;  // MACHST
  float deviation;                            // RMS
  std::int32_t label_count;                   // NLABL
  std::array<char, 800> labels;               // LABEL
};

static_assert(sizeof(MrcHeader) == 1024);

}  // namespace traygrid
