// Where the names of a folder's files hold several numbers, each may put them in another order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/angles.hpp"

namespace traygrid::fbp {

struct FileOrder {
  int number = 0;          // Which number in the names gives it, from 1.
  std::vector<int> files;  // Their indices in `numbers`.
};

// The order in which the files go with `angles`; nothing if they do as they are. `numbers` is [file][number
// in its name], and `chosen` counts from 1. Throws bad_input if the names and the angles leave doubt.
std::optional<FileOrder> order_files(const std::vector<std::vector<double>>& numbers, const AngleList& angles,
                                     std::optional<double> chosen);

}  // namespace traygrid::fbp
