#include "kernels/apps/pet/scan/crystals.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "kernels/apps/pet/scan/number_rows.hpp"
#include "kernels/formats/file_names.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t least_crystals = 8;
constexpr double most_index = 65535;

Error too_many_crystals(const std::string& name) {
  return bad_input("{} has more than {} crystals: is it the crystal map?", name, most_crystals);
}

bool is_plausible(double coordinate) { return std::abs(coordinate) <= farthest_mm; }

std::vector<Crystal> read_look_up_table(const Source& source, const std::string& name) {
  struct Element {
    Vector position;
    Vector normal;
  };
  if (source.size() > most_crystals * sizeof(Element)) throw too_many_crystals(name);
  if (source.size() % sizeof(Element) != 0) {
    throw bad_input("{} is truncated, or no look-up table of YRT-PET: that has {} bytes for each crystal",
                    name, sizeof(Element));
  }
  std::vector<Crystal> crystals;
  for (const Element& element : read_values<Element>(source)) {
    if (!std::ranges::all_of(element.position, is_plausible) ||
        !std::ranges::all_of(element.normal, is_plausible)) {
      throw bad_input("{} crystal {}: these are no millimetres; YRT-PET's tables hold little-endian floats",
                      name, crystals.size());
    }
    const auto row = static_cast<int>(crystals.size());
    crystals.push_back(
        {.position = element.position, .face = element.normal, .address = {0, no_ring, row}, .row = row});
  }
  return crystals;
}

struct Columns {
  std::array<std::size_t, 3> position{};
  std::optional<std::size_t> ring;
  std::optional<std::size_t> detector;
  std::optional<std::size_t> layer;
};

bool is_index(double number) { return number >= 0 && number <= most_index && number == std::floor(number); }

Columns columns_by_count(NumberRows& rows) {
  switch (rows.columns()) {
    case 3: return {{0, 1, 2}};
    case 4: return {{1, 2, 3}};
    case 5: return {{2, 3, 4}, 0, 1};
    case 6: return {{3, 4, 5}, 0, 1, 2};
    default: throw rows.fault("a crystal map has the columns 'ring det [layer] x y z', or 'x y z'");
  }
}

Columns find_columns(NumberRows& rows) {
  const std::array position{rows.find_column({"x"}), rows.find_column({"y"}), rows.find_column({"z"})};
  if (!position[0] && !position[1] && !position[2]) return columns_by_count(rows);
  if (!position[0] || !position[1] || !position[2])
    throw rows.fault("the header names only some of x, y and z, and a crystal needs all three");
  const Columns named{{*position[0], *position[1], *position[2]},
                      rows.find_column({"ring"}),
                      rows.find_column({"det", "detector", "crystal"}),
                      rows.find_column({"layer", "doi"})};
  if (named.ring && named.detector) return named;
  const bool ends_with_position = rows.columns() <= 6 && named.position[0] == rows.columns() - 3;
  Columns columns = ends_with_position ? columns_by_count(rows) : Columns{};
  columns.position = named.position;
  return columns;
}

Crystal crystal_of(NumberRows& rows, const Columns& columns, int number) {
  rows.read();
  const auto index = [&](std::optional<std::size_t> column, int otherwise) {
    if (column && !is_index(rows.at(*column))) {
      throw rows.fault(
          fmt::format("{} is no number of a ring, detector or layer: name the columns in a header line",
                      rows.at(*column)));
    }
    return column ? static_cast<int>(rows.at(*column)) : otherwise;
  };
  Crystal crystal{
      .address = {index(columns.layer, 0), index(columns.ring, no_ring), index(columns.detector, number)},
      .row = number};
  for (int axis = 0; axis < 3; ++axis) {
    const double coordinate = rows.at(columns.position[axis]);
    if (!is_plausible(coordinate))
      throw rows.fault("this crystal is over 10 m away: positions are in millimetres");
    crystal.position[axis] = static_cast<float>(coordinate);
  }
  return crystal;
}

std::vector<Crystal> read_map(const Files& files, const std::string& name) {
  NumberRows rows(files, name);
  const Columns columns = find_columns(rows);
  std::vector<Crystal> crystals;
  do {
    if (rows.is_cut_short())
      throw rows.fault("the file is truncated, so crystals are missing: copy it again");
    if (crystals.size() == most_crystals) throw too_many_crystals(name);
    crystals.push_back(crystal_of(rows, columns, static_cast<int>(crystals.size())));
  } while (rows.next());

  std::ranges::sort(crystals, {}, &Crystal::address);
  const auto twice = std::ranges::adjacent_find(crystals, {}, &Crystal::address);
  if (twice != crystals.end()) {
    throw bad_input("{} lists ring {}, detector {}, layer {} twice: remove one", name, twice->address.ring,
                    twice->address.detector, twice->address.layer);
  }
  return crystals;
}

}  // namespace

std::vector<Crystal> read_crystals(const Files& files, const std::string& name) {
  const std::string kind = lower_case(extension(name));
  if (kind == ".json")
    throw bad_input("{} describes a scanner: give the .lut file that its detCoord names", name);
  std::vector<Crystal> crystals =
      kind == ".lut" ? read_look_up_table(*files.open(name), name) : read_map(files, name);
  if (crystals.size() < least_crystals)
    throw bad_input("{} has {} crystals, but a scanner has at least {}", name, crystals.size(),
                    least_crystals);
  return crystals;
}

Box box_around(std::span<const Crystal> crystals) {
  Box box{crystals.front().position, crystals.front().position};
  for (const Crystal& crystal : crystals) {
    for (int axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], crystal.position[axis]);
      box.high[axis] = std::max(box.high[axis], crystal.position[axis]);
    }
  }
  return box;
}

}  // namespace traygrid::pet
