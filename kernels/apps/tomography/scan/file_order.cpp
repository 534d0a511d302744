#include "kernels/apps/tomography/scan/file_order.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "common/base/error.hpp"

namespace traygrid::fbp {
namespace {

using Values = std::vector<double>;

// One of the numbers in all names.
struct Column {
  Values values;
  FileOrder order;
  bool is_distinct = true;
  bool is_whole = true;
  bool counts_frames = true;  // Its values are whole numbers that follow each other.
};

Column column_of(const std::vector<Values>& numbers, int place) {
  Column column{.order = {place + 1, std::vector<int>(numbers.size())}};
  for (const Values& of_file : numbers) column.values.push_back(of_file[place]);
  std::vector<int>& files = column.order.files;
  std::iota(files.begin(), files.end(), 0);
  std::ranges::stable_sort(files, {}, [&](int file) { return column.values[file]; });
  column.is_whole =
      std::ranges::all_of(column.values, [](double value) { return value == std::round(value); });
  for (std::size_t i = 1; i < files.size(); ++i) {
    const double step = column.values[files[i]] - column.values[files[i - 1]];
    column.is_distinct = column.is_distinct && step > 0;
    column.counts_frames = column.counts_frames && column.is_whole && step == 1;
  }
  return column;
}

// Whether `column` repeats the angles, rounded or folded into a half turn, with the files in this order.
bool repeats_angles(const Column& column, const FileOrder& order, const Values& radians) {
  const double rounding = column.is_whole ? 0.51 : 0.06;
  for (std::size_t view = 0; view < radians.size(); ++view) {
    const double degrees = radians[view] * 180 / std::numbers::pi;
    if (std::abs(std::remainder(column.values[order.files[view]] - degrees, 180)) > rounding) return false;
  }
  return true;
}

FileOrder choose_order(std::vector<Column> columns, const AngleList& angles) {
  const Values radians = to_radians(angles);
  // A count of frames may look like whole degrees, so it is the last to be taken for the angle.
  std::ranges::stable_sort(columns, {}, &Column::counts_frames);
  for (const Column& angle : columns) {
    for (const Column& column : columns) {
      if (column.is_distinct && repeats_angles(angle, column.order, radians)) return column.order;
    }
  }
  const Column& counter = columns.back();
  if (!counter.counts_frames) return {};
  // Angles that go back and forth were logged frame by frame.
  const bool is_log = !std::ranges::is_sorted(radians) && !std::ranges::is_sorted(radians, std::greater());
  if (is_log || std::ranges::is_sorted(counter.order.files)) return counter.order;
  throw bad_input(
      "number {0} in the files' names counts the frames, but an earlier one puts them in another order, and "
      "none repeats the angles of {1}: add --order {0} if those are in the order of the frames, or --order 1",
      counter.order.number, angles.origin);
}

}  // namespace

std::optional<FileOrder> order_files(const std::vector<Values>& numbers, const AngleList& angles,
                                     std::optional<double> chosen) {
  const int count = numbers.empty() ? 0 : static_cast<int>(numbers[0].size());
  if (chosen && (*chosen < 1 || *chosen > count)) {
    throw bad_input(
        "--order {} is out of range: it is for a folder with one file for each view, and names one "
        "of the {} numbers in their names",
        *chosen, count);
  }
  if (chosen) return column_of(numbers, static_cast<int>(*chosen) - 1).order;
  std::vector<Column> columns(count);
  for (int place = 0; place < count; ++place) columns[place] = column_of(numbers, place);
  const auto disagrees = [](const Column& column) {
    return column.is_distinct && !std::ranges::is_sorted(column.order.files);
  };
  if (std::ranges::none_of(columns, disagrees)) return std::nullopt;
  const FileOrder order = choose_order(columns, angles);
  return std::ranges::is_sorted(order.files) ? std::nullopt : std::optional(order);
}

}  // namespace traygrid::fbp
