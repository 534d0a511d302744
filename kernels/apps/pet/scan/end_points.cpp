#include "kernels/apps/pet/scan/end_points.hpp"

#include <algorithm>

#include "kernels/apps/pet/scan/number_rows.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t coordinates = 6;

// A column whose name gives its unit.
struct Quantity {
  double at(const NumberRows& rows) const { return rows.at(column) / per_unit; }

  std::size_t column = 0;
  double per_unit = 1;  // So many of the column's unit make one of ours.
};

using Units = std::initializer_list<std::pair<const char*, double>>;

std::optional<Quantity> find_quantity(const NumberRows& rows, std::initializer_list<std::string> names,
                                      Units units) {
  for (const std::string& name : names) {
    for (const auto& [unit, per_unit] : units) {
      if (const auto column = rows.find_exact_column(name + unit)) return Quantity{*column, per_unit};
    }
  }
  return std::nullopt;
}

std::optional<Quantity> find_flight_ps(const NumberRows& rows) {
  return find_quantity(rows, {"tof", "timeofflight", "dt"}, {{"ps", 1}, {"ns", 1e-3}, {"", 1}});
}

std::optional<Quantity> find_time_s(const NumberRows& rows) {
  return find_quantity(rows, {"time", "timestamp", "t"},
                       {{"s", 1}, {"sec", 1}, {"ms", 1e3}, {"us", 1e6}, {"", 1}});
}

struct Columns {
  std::array<std::size_t, coordinates> ends{0, 1, 2, 3, 4, 5};
  std::optional<std::size_t> delayed;
  std::optional<Quantity> flight_ps;
  std::optional<Quantity> time_s;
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
  constexpr double longest_flight_ps = 1e12;
  visit(
      {.line = {{coordinate(0), coordinate(1), coordinate(2)}, {coordinate(3), coordinate(4), coordinate(5)}},
       .is_delayed = delayed == 1,
       .flight_ps = columns.flight_ps ? static_cast<float>(std::clamp(columns.flight_ps->at(rows),
                                                                      -longest_flight_ps, longest_flight_ps))
                                      : 0,
       .time_s = columns.time_s ? std::optional(columns.time_s->at(rows)) : std::nullopt});
}

}  // namespace

std::uint64_t count_end_points(const EventFile& file, EventFields wanted,
                               std::vector<std::string>& warnings) {
  NumberRows rows(file.files, file.name);
  if (wanted.flight && !find_flight_ps(rows))
    throw bad_input(
        "{} has no times of flight: name their column tof_ps in a header line, or leave out --tof",
        file.name);
  if (wanted.time && !find_time_s(rows))
    throw bad_input(
        "{} has no times: name their column time_s or time_ms in a header line, or leave out --frames",
        file.name);
  if (!wanted.flight && find_flight_ps(rows)) warnings.push_back(unused_flights(file.name));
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

void read_end_points(const EventFile& file, EventFields wanted, Records records, Subset subset,
                     const EventVisitor& visit) {
  NumberRows rows(file.files, file.name);
  Columns columns = find_columns(rows);
  if (wanted.flight) columns.flight_ps = find_flight_ps(rows);
  if (wanted.time) columns.time_s = find_time_s(rows);
  for (std::uint64_t record = 0; record < records.end; ++record) {
    if (record > 0 && !rows.next())
      throw bad_input("{} has changed since the job began: submit it again", file.name);
    if (record >= records.first && subset.has(record)) visit_row(rows, columns, visit);
  }
}

}  // namespace traygrid::pet
