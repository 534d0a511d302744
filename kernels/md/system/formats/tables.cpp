// XYZ, GRO and PSF: each gives the number of atoms, and then a line for each.
#include <algorithm>

#include "common/base/text.hpp"
#include "kernels/md/system/elements.hpp"
#include "kernels/md/system/formats/frames.hpp"
#include "kernels/md/system/formats/text_file.hpp"
#include "kernels/md/system/words.hpp"

namespace traygrid::md {
namespace {

std::string_view need_line(TextLines& lines) {
  const auto line = lines.next();
  if (!line) throw bad_line(lines, "the file ends in the middle of a frame: copy it again");
  return *line;
}

// From the next line that is not blank; 0 at the file's end.
int read_count(TextLines& lines, std::string_view line) {
  std::string_view word = take_word(line);
  for (; word.empty(); word = take_word(line)) {
    if (lines.at_end()) return 0;
    line = need_line(lines);
  }
  const auto count = parse<int>(word);
  if (count > 0 && count <= most_atoms) return *count;
  throw bad_line(lines, fmt::format("the number of atoms belongs here, from 1 to {}, not '{}'", most_atoms,
                                    excerpt(word)));
}

// The value of `key` in the comment line of extended XYZ, where it is key=value or key="several words".
std::string find_value(std::string_view comment, std::string_view key) {
  const std::string text = replace_all(replace_all(" " + lower_case(comment), " =", "="), "= ", "=");
  const std::size_t start = text.find(fmt::format(" {}=", key));
  if (start == std::string::npos) return {};
  std::string_view value = std::string_view(text).substr(start + key.size() + 2);
  if (!value.starts_with('"') && !value.starts_with('\'')) return std::string(take_word(value));
  return {value.begin() + 1, std::find(value.begin() + 1, value.end(), value[0])};
}

std::optional<Cell> read_lattice(const TextLines& lines, std::string_view value) {
  if (value.empty()) return std::nullopt;
  std::array<Vector, 3> edges{};
  for (Vector& edge : edges) {
    for (double& number : edge)
      number = read_number(lines, take_word(value), "one of the Lattice's nine values");
  }
  return Cell::from_edges(edges);
}

struct XyzColumns {
  std::size_t name = 0;
  std::size_t x = 1;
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
    column += parse<std::uint8_t>(words[i + 2]).value_or(1);
  }
  return found;
}

std::string_view from_column(std::string_view line, std::size_t column) {
  for (; column > 0 && !line.empty(); --column) take_word(line);
  return line;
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

constexpr std::size_t gro_x_column = 20;

// GROMACS writes any precision; the distance between two decimal points tells which.
std::size_t gro_field_width(const TextLines& lines, std::string_view line) {
  const std::size_t first = line.find('.', gro_x_column);
  const std::size_t second = first == std::string_view::npos ? first : line.find('.', first + 1);
  if (second == std::string_view::npos)
    throw bad_line(lines, "an atom's x, y and z belong here, from column 21");
  return second - first;
}

// The diagonal, and then perhaps the rest, edge by edge.
std::optional<Cell> read_gro_box(const TextLines& lines, std::string_view line) {
  constexpr std::size_t width = 10;
  std::vector<std::string_view> words = split_words(line);
  if (const auto points = static_cast<std::size_t>(std::ranges::count(line, '.')); points > words.size()) {
    words.resize(points);  // Large numbers touch.
    for (std::size_t i = 0; i < points; ++i) words[i] = columns(line, i * width, width);
  }
  if (words.size() != 3 && words.size() != 9)
    throw bad_line(lines, "the box belongs here, as three or nine numbers: is the number of atoms right?");
  std::array<double, 9> box{};
  for (std::size_t i = 0; i < words.size(); ++i) box[i] = nanometre * read_number(lines, words[i], "the box");
  return Cell::from_edges({{{box[0], box[3], box[4]}, {box[5], box[1], box[6]}, {box[7], box[8], box[2]}}});
}

Atom read_psf_atom(const TextLines& lines, std::string_view line) {
  std::vector<std::string_view> words = split_words(line);
  const bool lacks_segment = words.size() > 5 && words[5].find('.') != std::string_view::npos;
  if (lacks_segment) words.insert(words.begin() + 1, "");
  if (words.size() < 8) {
    throw bad_line(lines,
                   "a PSF atom has a number, segment, residue number and name, name, type, charge and mass");
  }
  const double mass = std::max(0.0, read_number(lines, words[7], "the mass"));
  return {.name = std::string(words[4]),
          .residue_name = std::string(words[3]),
          .segment = std::string(words[1]),
          .type = std::string(words[5]),
          .residue_number = leading_number(words[2]).value_or(0),
          .element = guess_element(words[4], words[3], mass),
          .mass = mass,
          .charge = read_number(lines, words[6], "the charge")};
}

}  // namespace

TextFrame read_xyz(TextLines& lines, Detail detail) {
  TextFrame frame{.count = read_count(lines, "")};
  if (frame.count == 0) return frame;
  const std::string_view comment = need_line(lines);
  frame.cell = read_lattice(lines, find_value(comment, "lattice"));
  frame.mentions_cell = frame.cell.has_value();
  const XyzColumns layout = find_columns(comment);
  const bool is_from_lammps = trim(comment).starts_with("Atoms. Timestep");
  for (int atom = 0; atom < frame.count; ++atom) {
    const std::string_view line = need_line(lines);
    if (detail == Detail::count) continue;
    std::string_view rest = from_column(line, layout.x);
    frame.positions.push_back(
        read_position(lines, std::array{take_word(rest), take_word(rest), take_word(rest)}));
    rest = from_column(line, layout.name);
    if (detail == Detail::atoms) frame.atoms.push_back({.name = std::string(take_word(rest))});
  }
  if (is_from_lammps && !frame.atoms.empty() && parse<int>(frame.atoms.front().name)) {
    for (Atom& atom : frame.atoms) atom.type = atom.name;  // These numbers are not atomic numbers.
  } else {
    take_names_for_elements(frame.atoms);
  }
  return frame;
}

TextFrame read_gro(TextLines& lines, Detail detail) {
  std::string_view title = lines.next().value_or("");
  if (take_word(title).empty() && lines.at_end()) return {};
  TextFrame frame{.count = read_count(lines, need_line(lines)), .mentions_cell = true};
  if (frame.count == 0) return frame;
  for (int atom = 0; atom < frame.count; ++atom) {
    const std::string_view line = need_line(lines);
    if (detail == Detail::count) continue;
    frame.positions.push_back(
        read_columns(lines, line, gro_x_column, gro_field_width(lines, line), nanometre));
    if (detail < Detail::atoms) continue;
    frame.atoms.push_back({.name = std::string(columns(line, 10, 5)),
                           .residue_name = std::string(columns(line, 5, 5)),
                           .residue_number = parse<int>(columns(line, 0, 5)).value_or(0)});
  }
  frame.cell = read_gro_box(lines, need_line(lines));
  return frame;
}

TextFrame read_psf(TextLines& lines, Detail /*detail*/) {
  std::optional<std::string_view> line = lines.next();
  while (line && line->find("!NATOM") == std::string_view::npos) line = lines.next();
  if (!line) return {};
  TextFrame frame{.count = read_count(lines, *line)};
  for (int atom = 0; atom < frame.count; ++atom)
    frame.atoms.push_back(read_psf_atom(lines, need_line(lines)));
  return frame;
}

}  // namespace traygrid::md
