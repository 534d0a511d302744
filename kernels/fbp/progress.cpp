#include "kernels/fbp/progress.hpp"

#include <fmt/format.h>

#include <sstream>

namespace traygrid::fbp {

std::string to_string(const Progress& progress) {
  return fmt::format("{} {} {} {} {}", static_cast<int>(progress.stage), progress.slab_rows,
                     progress.batch_views, progress.center, fmt::join(progress.probe_rows, " "));
}

Progress parse_progress(const std::string& text) {
  std::istringstream words(text);
  Progress progress;
  int stage = 0;
  words >> stage >> progress.slab_rows >> progress.batch_views >> progress.center;
  progress.stage = static_cast<Progress::Stage>(stage);
  for (int row = 0; words >> row;) progress.probe_rows.push_back(row);
  return progress;
}

}  // namespace traygrid::fbp
