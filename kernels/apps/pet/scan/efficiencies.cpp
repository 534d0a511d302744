#include "kernels/apps/pet/scan/efficiencies.hpp"

#include <map>
#include <set>

#include "common/base/text.hpp"
#include "kernels/apps/pet/scan/crystal_tree.hpp"
#include "kernels/apps/pet/scan/number_rows.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid::pet {
namespace {

constexpr float unlisted = -1;
constexpr double least_efficiency = 1e-6;  // Less counts as dead.
constexpr double most_efficiency = 1e9;
constexpr float most_usual_efficiency = 2;
constexpr std::size_t most_unnamed_columns = 7;

// "0,95" is one number, unless the rows count the crystals before their commas.
bool has_lone_decimal_commas(const Files& files, const std::string& name) {
  constexpr std::size_t enough_rows = 8;
  TextLines lines(open_unpacked(files, name), name);
  std::set<double> whole_parts;
  for (auto line = lines.next(); line && whole_parts.size() < enough_rows; line = lines.next()) {
    const auto number = parse_decimal(trim(*line));
    if (number && !whole_parts.insert(std::floor(*number)).second) return true;
  }
  return false;
}

using Column = std::optional<std::size_t>;

// A row names its crystal in at most one of three ways.
struct EfficiencyColumns {
  Column value;  // Without one, each row has the values of a whole ring.
  Column number;
  Column ring;
  Column detector;
  Column layer;
  std::array<Column, 3> position;
};

EfficiencyColumns unnamed_columns(const NumberRows& rows) {
  const auto counts = [&](std::size_t column) {
    return rows.at(column) >= 0 && rows.at(column) == std::floor(rows.at(column));
  };
  switch (rows.columns()) {
    case 1: return {.value = 0};
    case 2: return {.value = 1, .number = 0};
    case 3: return {.value = 2, .ring = 0, .detector = 1};
    case 4:
      if (counts(0) && counts(1) && counts(2)) return {.value = 3, .ring = 0, .detector = 1, .layer = 2};
      return {.value = 3, .position = {0, 1, 2}};
    default:
      if (rows.columns() > most_unnamed_columns) return {};
      throw rows.fault("name the columns in a header line, such as 'ring det efficiency'");
  }
}

EfficiencyColumns efficiency_columns(const NumberRows& rows) {
  const Column named =
      rows.find_column({"efficiency", "efficiencies", "eff", "relativeefficiency", "sensitivity"});
  const Column ring = rows.find_column({"ring", "ringid"});
  Column detector = rows.find_column({"det", "detector", "detid", "detectorid"});
  if (!detector) detector = rows.find_column({"crystal", "crystalid"});
  const Column number = detector ? detector : rows.find_column({"id", "index", "number"});
  const std::array position{rows.find_column({"x"}), rows.find_column({"y"}), rows.find_column({"z"})};
  EfficiencyColumns columns{.value = named.value_or(rows.columns() - 1)};
  if (ring && detector) {
    columns.ring = ring;
    columns.detector = detector;
    columns.layer = rows.find_column({"layer", "doi"});
  } else if (position[0] && position[1] && position[2]) {
    columns.position = position;
  } else if (number) {
    columns.number = number;
  } else if (columns = unnamed_columns(rows); named && named != columns.value) {
    throw rows.fault("name the crystals' columns too: 'crystal', or 'ring' and 'det', or 'x', 'y' and 'z'");
  }
  const std::array others{ring, number, columns.layer, position[0], position[1], position[2]};
  if (columns.value && std::ranges::count(others, columns.value) > 0)
    throw rows.fault("no column is named 'efficiency'");
  return columns;
}

float efficiency_at(const NumberRows& rows, std::size_t column) {
  const double value = rows.at(column);
  if (value < 0 || value > most_efficiency)
    throw rows.fault(fmt::format("{} is no efficiency: a crystal has about 1, and a dead one has 0", value));
  return value < least_efficiency ? 0 : static_cast<float>(value);
}

using Indices = std::array<double, 3>;  // A ring, a detector and a layer.

// A map that names no rings gets them in the order in which it lists their crystals.
std::map<Indices, std::size_t> crystals_by_address(std::span<const Crystal> crystals) {
  std::map<Indices, std::size_t> found;
  std::map<int, Address> next_in_ring;
  for (std::size_t i = 0; i < crystals.size(); ++i) {
    Address address = crystals[i].address;
    if (address.ring == no_ring) {
      Address& next =
          next_in_ring.try_emplace(crystals[i].ring, Address{0, static_cast<int>(next_in_ring.size())})
              .first->second;
      address = next;
      ++next.detector;
    }
    found[{1.0 * address.ring, 1.0 * address.detector, 1.0 * address.layer}] = i;
  }
  return found;
}

// `find()` gives the place of the present row's crystal among `count`.
std::vector<float> read_named(NumberRows& rows, std::size_t column, std::size_t count, const auto& find) {
  std::vector<float> values(count, unlisted);
  do {
    rows.read();
    float& value = values[find()];
    if (value != unlisted) throw rows.fault("an earlier row has the same crystal: remove one");
    value = efficiency_at(rows, column);
  } while (rows.next());
  return values;
}

Indices address_in(const NumberRows& rows, const EfficiencyColumns& columns) {
  return {rows.at(*columns.ring), rows.at(*columns.detector), columns.layer ? rows.at(*columns.layer) : 0};
}

// Gives the lowest ring, detector and layer in the table.
Indices lowest_address(NumberRows rows, const EfficiencyColumns& columns) {
  Indices lowest = address_in(rows, columns);
  while (rows.next()) {
    rows.read();
    std::ranges::transform(lowest, address_in(rows, columns), lowest.begin(),
                           [](double a, double b) { return std::min(a, b); });
  }
  return lowest;
}

// The table may count from 1 where the map counts from 0.
std::vector<float> read_by_address(NumberRows& rows, const EfficiencyColumns& columns, const Indices& lowest,
                                   std::span<const Crystal> crystals) {
  const auto known = crystals_by_address(crystals);
  return read_named(rows, *columns.value, crystals.size(), [&] {
    const Indices address = address_in(rows, columns);
    Indices in_map = address;
    for (int i = 0; i < 3; ++i) in_map[i] -= lowest[i] == 1 && known.begin()->first[i] == 0 ? 1 : 0;
    if (const auto found = known.find(in_map); found != known.end()) return found->second;
    throw rows.fault(
        fmt::format("the crystal map has no ring {}, detector {}, layer {}: count them as it does, "
                    "and name the columns in a header line",
                    address[0], address[1], address[2]));
  });
}

std::vector<float> read_by_position(NumberRows& rows, const EfficiencyColumns& columns,
                                    std::span<const Crystal> crystals) {
  const CrystalTree tree(crystals);
  return read_named(rows, *columns.value, crystals.size(), [&] {
    Vector place{};
    for (int axis = 0; axis < 3; ++axis)
      place[axis] =
          static_cast<float>(std::clamp(rows.at(*columns.position[axis]), -farthest_mm, farthest_mm));
    const auto [crystal, distance_mm] = tree.nearest(place);
    if (4 * distance_mm * distance_mm > length(crystals[crystal].face))
      throw rows.fault("the crystal map has no crystal in this place: both must be in millimetres");
    return crystal;
  });
}

// The numbers may start at 0 or at 1.
std::vector<float> read_by_number(NumberRows& rows, const EfficiencyColumns& columns, std::size_t count) {
  std::vector<float> values = read_named(rows, *columns.value, count + 1, [&] {
    const double number = rows.at(*columns.number);
    if (number < 0 || number > static_cast<double>(count) || number != std::floor(number))
      throw rows.fault(
          fmt::format("{} is not the number of one of the map's {} crystals: is it this scanner's table?",
                      number, count));
    return static_cast<std::size_t>(number);
  });
  if (values.back() == unlisted) {
    values.pop_back();
  } else if (values.front() == unlisted) {
    values.erase(values.begin());
  }
  return values;
}

std::vector<float> read_in_order(NumberRows& rows, std::span<const Crystal> crystals) {
  const auto ring_size =
      static_cast<std::size_t>(std::ranges::count(crystals, crystals[0].ring, &Crystal::ring));
  const std::size_t first = rows.columns() == ring_size + 1 ? 1 : 0;  // Each row may begin with its ring.
  if (rows.columns() != 1 && rows.columns() != crystals.size() && rows.columns() != first + ring_size) {
    throw rows.fault(
        fmt::format("it has {} numbers, but a ring has {} crystals: give a row for each ring, or for "
                    "each crystal",
                    rows.columns(), ring_size));
  }
  std::vector<float> values;
  do {
    rows.read();
    if (values.size() > most_crystals)
      throw rows.fault("there are too many rows: is it a table of the crystals?");
    if (first == 1 && rows.at(0) * static_cast<double>(ring_size) != static_cast<double>(values.size()))
      throw rows.fault("its first cell is not the number of its ring: give the rings in order, from 0");
    for (std::size_t column = first; column < rows.columns(); ++column)
      values.push_back(efficiency_at(rows, column));
  } while (rows.next());
  // Above a lone column without a name, pandas writes 0.
  if (values.size() == crystals.size() + 1 && values.front() == 0) values.erase(values.begin());
  return values;
}

void check_efficiencies(std::vector<float> values, std::size_t crystals, const std::string& name) {
  std::erase(values, unlisted);
  if (values.size() != crystals) {
    throw bad_input(
        "{} has {} efficiencies, but the crystal map has {} crystals: give one for each, with 0 for a "
        "dead one",
        name, values.size(), crystals);
  }
  std::erase(values, 0.0F);
  if (values.empty()) throw bad_input("all efficiencies in {} are 0: a working crystal has about 1", name);
  if (const float usual = median(std::move(values)); usual > most_usual_efficiency) {
    throw bad_input(
        "the efficiencies in {} are about {:.4g}, which may be percentages or counts: divide them by "
        "100, or by their mean",
        name, usual);
  }
}

}  // namespace

std::vector<float> read_efficiencies(const Files& files, const std::string& name,
                                     std::span<const Crystal> crystals, bool events_count_crystals) {
  const RowForm form{.least_columns = 1,
                     .has_decimal_commas = has_lone_decimal_commas(files, name),
                     .may_number_columns = true};
  NumberRows rows(files, name, form);
  const EfficiencyColumns columns = efficiency_columns(rows);
  std::vector<float> values =
      columns.ring ? read_by_address(rows, columns, lowest_address({files, name, form}, columns), crystals)
      : columns.position[0] ? read_by_position(rows, columns, crystals)
      : columns.number      ? read_by_number(rows, columns, crystals.size())
                            : read_in_order(rows, crystals);
  check_efficiencies(values, crystals.size(), name);
  if (columns.ring || columns.position[0] || std::ranges::is_sorted(crystals, {}, &Crystal::row))
    return values;
  if (events_count_crystals) {
    throw bad_input(
        "{} may follow the rows of the crystal map or the numbers in the events, which differ: give it "
        "the columns 'ring det layer efficiency'",
        name);
  }
  std::vector<float> by_address;
  std::ranges::transform(crystals, std::back_inserter(by_address),
                         [&](const Crystal& crystal) { return values[crystal.row]; });
  return by_address;
}

}  // namespace traygrid::pet
