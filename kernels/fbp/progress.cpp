#include "kernels/fbp/progress.hpp"

#include <fmt/format.h>

#include <sstream>

namespace traygrid::fbp {

namespace {

// As runs of neighbours, since spoilt views come in long ones: how many runs, then each one's first and
// length.
std::string list_text(const std::vector<int>& indices) {
  std::vector<int> runs;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (i == 0 || indices[i] != indices[i - 1] + 1) runs.insert(runs.end(), {indices[i], 0});
    ++runs.back();
  }
  return fmt::format("{} {}", runs.size() / 2, fmt::join(runs, " "));
}

std::vector<int> read_list(std::istream& words) {
  constexpr int most = 1 << 20;
  std::vector<int> indices;
  int runs = 0;
  words >> runs;
  for (int first = 0, length = 0; runs > 0 && words >> first >> length; --runs) {
    for (; length > 0 && first < most && indices.size() < most; --length) indices.push_back(first++);
  }
  return indices;
}

}  // namespace

std::string to_string(const Progress& progress) {
  const Reading& reading = progress.reading;
  const Coverage& coverage = progress.coverage;
  return fmt::format("{} {} {} {} {} {:d} {} {} {:d} {:d} {} {} {} {}", static_cast<int>(progress.stage),
                     progress.slab_rows, progress.regrouped_rows, progress.batch_views, reading.axis_degrees,
                     reading.interpolates_flats, coverage.center, coverage.side, coverage.is_interior,
                     coverage.is_padded, list_text(progress.probe_rows), list_text(reading.spoilt_flats),
                     list_text(reading.spoilt_darks), list_text(coverage.spoilt_views));
}

Progress parse_progress(const std::string& text) {
  std::istringstream words(text);
  Progress progress;
  Reading& reading = progress.reading;
  Coverage& coverage = progress.coverage;
  int stage = 0;
  words >> stage >> progress.slab_rows >> progress.regrouped_rows >> progress.batch_views >>
      reading.axis_degrees >> reading.interpolates_flats >> coverage.center >> coverage.side >>
      coverage.is_interior >> coverage.is_padded;
  progress.stage = static_cast<Progress::Stage>(stage);
  for (auto* list :
       {&progress.probe_rows, &reading.spoilt_flats, &reading.spoilt_darks, &coverage.spoilt_views})
    *list = read_list(words);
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
