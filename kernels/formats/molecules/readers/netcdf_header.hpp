// NetCDF's classic formats, CDF-1, CDF-2 and CDF-5. A header lists the variables. Those that grow with the
// file are interleaved: record n holds part n of each. All numbers are big-endian.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/kit/files.hpp"

namespace traygrid::md {

struct NetcdfVariable {
  // The numbers of one record, or all if it has no records, times its scale factor.
  std::vector<double> read(const Source& source, std::uint64_t record) const;

  int type = 0;
  std::vector<std::uint64_t> sizes;  // Slowest first, and without that of the records.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;   // In one record.
  std::uint64_t stride = 0;  // From record to record; 0 if it has none.
  std::string units;
  double scale_factor = 1;
};

struct NetcdfHeader {
  std::map<std::string, NetcdfVariable> variables;
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> records;  // A program that streams its file leaves this open.
  std::uint64_t records_offset = UINT64_MAX;
};

// Reads no byte after the header. Throws bad_input if that is damaged.
NetcdfHeader read_netcdf_header(const Source& source, const std::string& name);

}  // namespace traygrid::md
