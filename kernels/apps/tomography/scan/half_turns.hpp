// With `--series`, each half turn of a scan is a scan of its own.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// No user gives this parameter. It tells `open_scan` which half turn is meant, counting from 0.
inline constexpr const char* half_turn_param = "half-turn";

inline bool is_series(const Params& params) { return is_set(params, "series"); }

// The views of each whole half turn, for angles in the order of their views. The angles may go on growing,
// wrap around, start again, or go back and forth. Throws bad_input, naming the scan, unless most views are in
// one.
std::vector<Range> find_half_turns(std::span<const double> radians, const std::string& name);

// Leaves the scan with the views of the half turn that `params` mean, if they mean one.
void keep_half_turn(const Params& params, const std::string& name, Scan& scan);

}  // namespace traygrid::fbp
