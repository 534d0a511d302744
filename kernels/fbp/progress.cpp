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

Params to_instructions(const Order& order) {
  return {{"progress", to_string(order.progress)},
          {"first", static_cast<double>(order.range.first)},
          {"end", static_cast<double>(order.range.end)}};
}

Order parse_order(const Params& instructions) {
  const auto index = [&](const char* name) {
    return static_cast<int>(*find_param<double>(instructions, name));
  };
  return {parse_progress(*find_param<std::string>(instructions, "progress")), {index("first"), index("end")}};
}

}  // namespace traygrid::fbp
