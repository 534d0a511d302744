// XYZ gives the number of atoms, a comment, and then a line for each atom. Programs put the cell, the units,
// the step and the meaning of the columns into the comment, each in its own way.
#include <algorithm>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/atom_ids.hpp"
#include "kernels/formats/molecules/readers/frames.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

// The comment in lower case, after a blank, and with no blanks around an equals sign.
std::string plain_comment(std::string_view comment) {
  return replace_all(replace_all(" " + lower_case(comment), " =", "="), "= ", "=");
}

// The value of `key` in extended XYZ, where it is key=value or key="several words".
std::string_view find_value(std::string_view comment, std::string_view key) {
  std::string_view value = after(comment, fmt::format(" {}=", key));
  if (!value.starts_with('"') && !value.starts_with('\'')) return take_word(value);
  return value.substr(1, value.find(value[0], 1) - 1);
}

std::optional<double> find_unit(std::string_view name) {
  if (is_among(name, "atomic_unit bohr bohrs au a.u.")) return bohr_radius;
  if (is_among(name, "nanometer nanometers nanometre nm")) return nanometre;
  if (is_among(name, "angstrom angstroms ang ase")) return 1;
  return std::nullopt;
}

// i-PI writes "positions{atomic_unit}" and "cell{angstrom}".
std::optional<double> braced_unit(const TextLines& lines, std::string_view comment, std::string_view mark) {
  const std::string_view rest = after(comment, mark);
  if (rest.empty()) return std::nullopt;
  const std::string_view name = rest.substr(0, rest.find('}'));
  if (const auto unit = find_unit(name)) return unit;
  throw bad_line(
      lines, fmt::format("lengths must be in angstrom, atomic_unit or nanometer, not '{}'", excerpt(name)));
}

double position_unit(const TextLines& lines, std::string_view comment) {
  for (const std::string_view mark : {" positions{", " x_centroid{"}) {
    if (const auto unit = braced_unit(lines, comment, mark)) return *unit;
  }
  for (const std::string_view mark : {" velocities{", " forces{", " momenta{"}) {
    if (!after(comment, mark).empty())
      throw bad_line(lines, "these are not positions: give the file of those");
  }
  for (const std::string_view key : {"units", "unit", "length_unit", "length_units"}) {
    if (const auto unit = find_unit(find_value(comment, key))) return *unit;
  }
  return 1;
}

std::optional<Cell> read_edges(const TextLines& lines, std::string_view numbers, double unit) {
  std::array<Vector, 3> edges{};
  for (Vector& edge : edges) {
    for (double& number : edge)
      number = unit * read_number(lines, take_word(numbers), "one of the Lattice's nine values");
  }
  return Cell::from_edges(edges);
}

std::optional<Cell> read_cell(const TextLines& lines, std::string_view comment, double unit) {
  if (std::string_view numbers = after(comment, " cell(abcabc):"); !numbers.empty()) {
    std::array<Vector, 2> shape{};
    for (Vector& three : shape) {
      for (double& number : three)
        number = read_number(lines, take_word(numbers), "one of the CELL's six values");
    }
    return Cell::from_shape(scaled(shape[0], braced_unit(lines, comment, " cell{").value_or(unit)), shape[1]);
  }
  const std::string_view lattice = find_value(comment, "lattice");
  std::optional<Cell> cell = lattice.empty() ? std::nullopt : read_edges(lines, lattice, unit);
  const std::vector<std::string_view> repeats = split_words(find_value(comment, "pbc"));
  for (std::size_t axis = 0; cell && !repeats.empty() && axis < 3; ++axis) {
    if (is_among(repeats[std::min(axis, repeats.size() - 1)], "f false 0")) cell->open_axes |= 1U << axis;
  }
  return cell;
}

// LAMMPS, i-PI and CP2K count their steps.
std::optional<double> read_step(std::string_view comment) {
  for (const std::string_view mark : {" timestep:", " step:", " i="}) {
    if (const auto step = number_after(comment, mark)) return step;
  }
  return std::nullopt;
}

struct XyzColumns {
  std::size_t name = 0;
  std::size_t x = 1;
  std::optional<std::size_t> id;
};

// "Properties" has a name, a type and a number of columns for each property: "species:S:1:pos:R:3".
XyzColumns find_columns(std::string_view comment) {
  const std::string properties = replace_all(find_value(comment, "properties"), ":", " ");
  const std::vector<std::string_view> words = split_words(properties);
  XyzColumns found;
  std::size_t column = 0;
  for (std::size_t i = 0; i + 2 < words.size(); i += 3) {
    if (words[i] == "species") found.name = column;
    if (words[i] == "pos") found.x = column;
    if (words[i] == "id") found.id = column;
    column += parse<std::uint8_t>(words[i + 2]).value_or(1);
  }
  return found;
}

std::string_view from_column(std::string_view line, std::size_t column) {
  for (; column > 0 && !line.empty(); --column) take_word(line);
  return line;
}

std::string_view word_in_column(std::string_view line, std::size_t column) {
  line = from_column(line, column);
  return take_word(line);
}

// Numbers that repeat identify no atom.
void sort_by_id(TextFrame& frame, const std::vector<std::int64_t>& ids) {
  const auto order = std::ranges::is_sorted(ids) ? std::nullopt : order_by_id(ids);
  if (!order) return;
  frame.positions = gather(frame.positions, *order);
  if (!frame.atoms.empty()) frame.atoms = gather(frame.atoms, *order);
}

int element_of(const Atom& atom) {
  const auto number = parse<int>(atom.name);
  return number > 0 && number <= last_element ? *number : find_element(atom.name);
}

// If all names are symbols or atomic numbers, CA is calcium, except in a protein's backbone. Otherwise they
// are a force field's.
void take_names_for_elements(std::vector<Atom>& atoms) {
  constexpr std::array<std::string_view, 3> backbone{"N", "CA", "C"};
  if (!std::ranges::all_of(atoms, element_of)) return;
  if (!std::ranges::search(atoms, backbone, {}, &Atom::name).empty()) return;
  for (Atom& atom : atoms) atom.element = element_of(atom);
}

}  // namespace

TextFrame read_xyz(TextLines& lines, Detail detail) {
  TextFrame frame{.count = read_count(lines, "")};
  if (frame.count == 0) return frame;
  const std::string comment = plain_comment(need_line(lines));
  const double unit = position_unit(lines, comment);
  frame.cell = read_cell(lines, comment, unit);
  frame.mentions_cell = frame.cell.has_value();
  frame.time = read_step(comment);
  const XyzColumns layout = find_columns(comment);
  std::vector<std::int64_t> ids;
  for (int atom = 0; atom < frame.count; ++atom) {
    const std::string_view line = need_line(lines);
    if (detail == Detail::count) continue;
    std::string_view rest = from_column(line, layout.x);
    frame.positions.push_back(
        read_position(lines, std::array{take_word(rest), take_word(rest), take_word(rest)}, unit));
    if (layout.id) ids.push_back(parse<std::int64_t>(word_in_column(line, *layout.id)).value_or(0));
    if (detail == Detail::atoms)
      frame.atoms.push_back({.name = std::string(word_in_column(line, layout.name))});
  }
  sort_by_id(frame, ids);
  const bool is_from_lammps = trim(comment).starts_with("atoms. timestep");
  if (is_from_lammps && !frame.atoms.empty() && parse<int>(frame.atoms.front().name)) {
    for (Atom& atom : frame.atoms) atom.type = atom.name;  // These numbers are not atomic numbers.
  } else {
    take_names_for_elements(frame.atoms);
  }
  return frame;
}

}  // namespace traygrid::md
