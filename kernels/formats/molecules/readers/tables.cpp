// GRO and PSF: each gives the number of atoms, and then a line for each.
#include <algorithm>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/frames.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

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

// Segment, residue number, residue name, name and type. Where some are blank, the columns tell which.
std::array<std::string_view, 5> psf_names(std::string_view line, std::span<const std::string_view> words) {
  constexpr std::array<std::ptrdiff_t, 5> standard{9, 14, 19, 24, 29};
  constexpr std::array<std::ptrdiff_t, 5> extended{11, 20, 29, 38, 47};
  const auto& starts = line.find(' ', line.find_first_not_of(' ')) == 10 ? extended : standard;
  std::array<std::string_view, 5> names{};
  for (const std::string_view word : words) {
    const auto* const next = std::ranges::upper_bound(starts, word.data() - line.data() + 1);
    if (next != starts.begin()) names[next - starts.begin() - 1] = word;
  }
  if (std::ranges::count(names, "") + words.size() == names.size()) return names;
  names = {};  // The fields are in no columns, and then it is the segment that programs leave out.
  std::ranges::copy_backward(words, names.end());
  return names;
}

Atom read_psf_atom(const TextLines& lines, std::string_view line) {
  constexpr std::size_t last_charge_field = 6;
  const std::vector<std::string_view> words = split_words(line);
  std::size_t charge = 2;
  const auto is_decimal = [](std::string_view word) {
    return !after(word, ".").empty() && parse<double>(word);
  };
  while (charge < std::min(last_charge_field, words.size()) && !is_decimal(words[charge])) ++charge;
  if (words.size() < charge + 2) {
    throw bad_line(lines,
                   "a PSF atom has a number, segment, residue number and name, name, type, charge and mass");
  }
  const auto [segment, number, residue, name, type] =
      psf_names(line, std::span(words).subspan(1, charge - 1));
  const double mass = std::max(0.0, read_number(lines, words[charge + 1], "the mass"));
  return {.name = std::string(name),
          .residue_name = std::string(residue),
          .segment = std::string(segment),
          .type = std::string(type),
          .residue_number = leading_number(number).value_or(0),
          .element = guess_element(name, residue, mass),
          .mass = mass,
          .charge = read_number(lines, words[charge], "the charge"),
          .insertion = insertion_code(number)};
}

std::optional<std::string_view> find_psf_section(TextLines& lines, std::string_view mark) {
  std::optional<std::string_view> line = lines.next();
  while (line && line->find(mark) == std::string_view::npos) line = lines.next();
  return line;
}

// The list ends at the first line that does not hold pairs of atoms.
std::vector<Bond> read_psf_bonds(TextLines& lines, int atoms) {
  std::vector<Bond> bonds;
  if (!find_psf_section(lines, "!NBOND")) return bonds;
  while (auto line = lines.next()) {
    for (std::string_view word = take_word(*line); !word.empty(); word = take_word(*line)) {
      const Bond bond{parse<int>(word).value_or(0), parse<int>(take_word(*line)).value_or(0)};
      if (std::ranges::min(bond) < 1 || std::ranges::max(bond) > atoms) return bonds;
      bonds.push_back({bond[0] - 1, bond[1] - 1});
    }
  }
  return bonds;
}

}  // namespace

TextFrame read_gro(TextLines& lines, Detail detail) {
  std::string_view title = lines.next().value_or("");
  const std::optional<double> time = number_after(title, " t=");
  if (take_word(title).empty() && lines.at_end()) return {};
  TextFrame frame{.count = read_count(lines, need_line(lines)), .mentions_cell = true, .time = time};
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
  const auto line = find_psf_section(lines, "!NATOM");
  if (!line) return {};
  TextFrame frame{.count = read_count(lines, *line)};
  for (int atom = 0; atom < frame.count; ++atom)
    frame.atoms.push_back(read_psf_atom(lines, need_line(lines)));
  frame.bonds = read_psf_bonds(lines, frame.count);
  return frame;
}

}  // namespace traygrid::md
