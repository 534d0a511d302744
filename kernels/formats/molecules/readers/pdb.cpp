// PDB, whose fields have fixed columns, and PQR, which has the same records with fields of any width.
#include <algorithm>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

using Words = std::vector<std::string_view>;

std::optional<Cell> read_cryst1(std::string_view line) {
  constexpr std::array<std::size_t, 7> starts{6, 15, 24, 33, 40, 47, 54};
  const Words words = split_words(line);
  const bool are_apart = words.size() >= starts.size() && parse<double>(words[6]).value_or(0) > 1;
  std::array<double, 6> numbers{};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::string_view word =
        are_apart ? words[i + 1] : columns(line, starts[i], starts[i + 1] - starts[i]);
    numbers[i] = parse<double>(word).value_or(0);
  }
  const Vector lengths{numbers[0], numbers[1], numbers[2]};
  if (lengths == Vector{1, 1, 1}) return std::nullopt;  // The standard's way to say that there is no crystal.
  return Cell::from_shape(lengths, {numbers[3], numbers[4], numbers[5]});
}

bool has_symmetry(std::string_view cryst1) {
  const std::string group = replace_all(columns(cryst1, 55, 11), " ", "");
  return !group.empty() && is_letter(group[0]) && group != "P1";
}

bool is_atom(std::string_view line) { return line.starts_with("ATOM") || line.starts_with("HETATM"); }

// Behind blanks, or behind a terminal's colour codes.
bool is_displaced_atom(std::string_view line) {
  while (line.starts_with('\x1B')) line.remove_prefix(std::min(line.find('m'), line.size() - 1) + 1);
  return is_atom(trim(line)) && line.find('.') != std::string_view::npos;
}

// Programs end a frame with ENDMDL or END, or just begin the next MODEL.
TextFrame read_records(TextLines& lines, const std::function<void(std::string_view, TextFrame&)>& read_atom) {
  TextFrame frame;
  bool has_model = false;
  while (const auto line = lines.next()) {
    if (is_atom(*line)) {
      if (++frame.count > most_atoms)
        throw bad_line(lines, fmt::format("a frame may have at most {} atoms", most_atoms));
      read_atom(*line, frame);
    } else if (line->starts_with("CRYST1")) {
      frame.mentions_cell = true;
      frame.cell = read_cryst1(*line);
      frame.is_experimental |= has_symmetry(*line);
    } else if (line->starts_with("EXPDTA") || line->starts_with("SCALE1")) {
      frame.is_experimental = true;
    } else if (line->starts_with("TITLE")) {
      frame.time = number_after(*line, " t=");
    } else if (frame.count > 0 && is_among(columns(*line, 0, 6), "END ENDMDL MODEL")) {
      break;
    } else if (line->starts_with("MODEL")) {
      has_model = true;
    } else if (is_displaced_atom(*line)) {
      throw bad_line(lines, "ATOM or HETATM must begin its line: remove what stands before it");
    }
  }
  if (has_model && frame.count == 0) return {};  // Any cell is that of a frame that was never written.
  return frame;
}

// Past 9999, programs borrow the insertion code's column, or write asterisks, or VMD's hexadecimal from 2710,
// or count from A000: in base 36, or as OpenMM does in base 16. What cannot be read is counted on from the
// residue before.
class ResidueNumbers {
 public:
  int next(std::string_view line) {
    const std::string_view field = columns(line, 22, is_digit(line[26]) ? 5 : 4);
    if (field == field_) return number_;
    number_ = read(field, line[21] == chain_).value_or(number_ + 1);
    field_ = field;
    chain_ = line[21];
    return number_;
  }

 private:
  static constexpr int first_long = 10'000;
  static constexpr int widest_gap = 1000;  // At the change to hexadecimal, where the digits do not show it.

  static std::optional<int> in_base(std::string_view field, int base) {
    int number = 0;
    const auto [stop, problem] = std::from_chars(field.data(), field.data() + field.size(), number, base);
    if (field.size() != 4 || problem != std::errc() || stop != field.data() + field.size())
      return std::nullopt;
    return number;
  }

  std::optional<int> read(std::string_view field, bool is_same_chain) {
    const std::optional<int> decimal = parse<int>(field);
    const int hex = in_base(field, 16).value_or(0);
    const bool is_lettered = !field.empty() && field[0] >= 'A' && field[0] <= 'Z';
    const bool follows =
        hex == number_ + 1 || (hex > number_ && is_same_chain && (is_hex_ || hex < number_ + widest_gap));
    is_hex_ = hex >= first_long && (follows || (!decimal && !is_lettered));
    if (is_hex_) return hex;
    if (!is_lettered) return decimal;
    if (field_.ends_with('F') && in_base(field_, 16) == hex - 1) letter_base_ = 16;
    const std::optional<int> lettered = in_base(field, letter_base_);
    if (!lettered) return std::nullopt;
    return first_long + *lettered - *in_base("A000", letter_base_);
  }

  std::string field_;
  char chain_ = ' ';
  int number_ = 0;
  bool is_hex_ = false;
  int letter_base_ = 36;
};

Atom read_pdb_atom(std::string_view line, ResidueNumbers& residues) {
  return {.name = std::string(columns(line, 12, 4)),
          .residue_name = std::string(columns(line, 17, 4)),
          .chain = std::string(columns(line, 21, 1)),
          .segment = std::string(columns(line, 72, 4)),
          .alternative = line[16],
          .residue_number = residues.next(line),
          .element = find_element(columns(line, 76, 2)),
          .insertion = insertion_code(columns(line, 26, 1)),
          .occupancy = parse<float>(columns(line, 54, 6)).value_or(0),
          .beta = parse<float>(columns(line, 60, 6)).value_or(0),
          .is_hetero = line.starts_with("HETATM")};
}

// Where the first of several numbers ends that touch, as in "-100.123-101.456" and "999.1231001.456".
std::size_t first_number_size(std::string_view word) {
  constexpr std::size_t decimals = 3;
  const std::size_t point = word.find('.');
  if (point == std::string_view::npos || is_letter(word[0])) return word.size();
  for (std::size_t at = 1; at < word.size(); ++at) {
    if (word[at] == '-' && is_digit(word[at - 1])) return at;
    if (word[at] == '.' && at > point) return std::min(point + 1 + decimals, at);
  }
  return word.size();
}

// All that follows the record's name.
Words split_pqr(std::string_view line) {
  line.remove_prefix(line.starts_with("ATOM") ? 4 : 6);
  constexpr std::size_t most_fields = 12;
  Words fields;
  fields.reserve(most_fields);
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
    for (; !word.empty(); word.remove_prefix(fields.back().size()))
      fields.push_back(word.substr(0, first_number_size(word)));
  }
  return fields;
}

// The fields are serial number, name, residue, perhaps chain, and residue number. Long ones touch.
std::optional<Atom> read_pqr_names(Words fields) {
  constexpr std::size_t name_width = 4;
  if (fields.size() < 3) return std::nullopt;
  const bool has_insertion_code =
      fields.size() > 4 && fields.back().size() == 1 && is_letter(fields.back()[0]);
  const char insertion = insertion_code(fields.back());
  if (has_insertion_code) fields.pop_back();
  if (fields[1].size() > name_width && (fields.size() == 3 || fields[2].size() == 1)) {
    const std::size_t size = std::min(name_width, fields[1].size() - 3);
    fields.insert(fields.begin() + 2, fields[1].substr(size));
    fields[1] = fields[1].substr(0, size);
  }
  if (fields.size() == 4 && is_letter(fields[3][0])) {
    fields.push_back(fields[3].substr(1));
    fields[3] = fields[3].substr(0, 1);
  }
  const auto number = leading_number(fields.back());
  if (fields.size() < 4 || fields.size() > 5 || !number) return std::nullopt;
  return Atom{.name = std::string(fields[1]),
              .residue_name = std::string(fields[2]),
              .chain = std::string(fields.size() == 5 ? fields[3] : ""),
              .residue_number = *number,
              .insertion = insertion};
}

void read_pqr_atom(const TextLines& lines, std::string_view line, Detail detail, TextFrame& frame) {
  constexpr std::size_t number_fields = 5;
  Words fields = split_pqr(line);
  int element = 0;
  if (!fields.empty() && is_letter(fields.back()[0])) {
    element = find_element(fields.back());
    fields.pop_back();
  }
  const std::size_t names = fields.size() - std::min(fields.size(), number_fields);
  std::optional<Atom> atom = read_pqr_names({fields.data(), fields.data() + names});
  if (!atom) {
    throw bad_line(
        lines,
        "a PQR atom has a serial number, name, residue name, perhaps a chain, residue number, x, y, "
        "z, charge and radius, with blanks between them");
  }
  const auto numbers = std::span(fields).last<number_fields>();
  frame.positions.push_back(read_position(lines, numbers.first<3>()));
  if (detail < Detail::atoms) return;
  atom->element = element;
  atom->charge = read_number(lines, numbers[3], "the charge");
  atom->radius = read_number(lines, numbers[4], "the radius");
  frame.atoms.push_back(std::move(*atom));
}

}  // namespace

TextFrame read_pdb(TextLines& lines, Detail detail) {
  ResidueNumbers residues;
  return read_records(lines, [&](std::string_view line, TextFrame& frame) {
    if (detail >= Detail::positions) frame.positions.push_back(read_columns(lines, line, 30, 8));
    if (detail == Detail::atoms) frame.atoms.push_back(read_pdb_atom(line, residues));
  });
}

TextFrame read_pqr(TextLines& lines, Detail detail) {
  return read_records(lines, [&](std::string_view line, TextFrame& frame) {
    if (detail >= Detail::positions) read_pqr_atom(lines, line, detail, frame);
  });
}

}  // namespace traygrid::md
