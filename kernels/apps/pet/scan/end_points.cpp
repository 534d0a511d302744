#include "kernels/apps/pet/scan/end_points.hpp"

#include <algorithm>

#include "kernels/apps/pet/scan/number_rows.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t coordinates = 6;

struct Columns {
  std::array<std::size_t, coordinates> ends{0, 1, 2, 3, 4, 5};
  std::optional<std::size_t> delayed;
};

Columns find_columns(const NumberRows& rows) {
  constexpr std::array<std::array<std::string_view, 2>, coordinates> names{
      {{"x1", "xa"}, {"y1", "ya"}, {"z1", "za"}, {"x2", "xb"}, {"y2", "yb"}, {"z2", "zb"}}};
  Columns columns{.delayed = rows.find_column({"delayed", "isdelayed"})};
  for (std::size_t i = 0; i < coordinates; ++i) {
    if (const auto column = rows.find_column({names[i][0], names[i][1]})) {
      columns.ends[i] = *column;
    } else if (rows.columns() == coordinates || rows.columns() == coordinates + 1) {
      return {.delayed = rows.columns() > coordinates ? std::optional(coordinates) : std::nullopt};
    } else {
      throw rows.fault(
          fmt::format("it has {} numbers, but an event has six: for more, name x1, y1, z1, x2, y2 and z2 in "
                      "a header line",
                      rows.columns()));
    }
  }
  return columns;
}

void visit_row(NumberRows& rows, const Columns& columns, const EventVisitor& visit) {
  rows.read();
  const auto coordinate = [&](std::size_t i) {
    const double value = rows.at(columns.ends[i]);
    if (std::abs(value) > farthest_mm)
      throw rows.fault("this line ends over 10 m away: positions are in millimetres");
    return static_cast<float>(value);
  };
  const double delayed = columns.delayed ? rows.at(*columns.delayed) : 0;
  if (delayed != 0 && delayed != 1) {
    throw rows.fault(fmt::format(
        "column {} is taken for 'delayed', which is 0 or 1: name x1, y1, z1, x2, y2 and z2 in a header line",
        *columns.delayed + 1));
  }
  visit(
      {.line = {{coordinate(0), coordinate(1), coordinate(2)}, {coordinate(3), coordinate(4), coordinate(5)}},
       .is_delayed = delayed == 1});
}

}  // namespace

std::uint64_t count_end_points(const EventFile& file, std::vector<std::string>& warnings) {
  NumberRows rows(file.files, file.name);
  std::uint64_t count = 1;
  while (rows.next()) {
    if (rows.is_cut_short()) {
      warnings.push_back(fmt::format("{} is truncated: its last line was left out", file.name));
    } else {
      ++count;
    }
  }
  return count;
}

void read_end_points(const EventFile& file, Records records, Subset subset, const EventVisitor& visit) {
  NumberRows rows(file.files, file.name);
  const Columns columns = find_columns(rows);
  for (std::uint64_t record = 0; record < records.end; ++record) {
    if (record > 0 && !rows.next())
      throw bad_input("{} has changed since the job began: submit it again", file.name);
    if (record >= records.first && subset.has(record)) visit_row(rows, columns, visit);
  }
}

}  // namespace traygrid::pet
