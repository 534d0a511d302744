#include "kernels/apps/tomography/scan/angle_lines.hpp"

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "common/base/records.hpp"
#include "common/base/text.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::string_view digits = "0123456789";

struct RawLine {
  int number;
  bool is_comment;
  std::string text;
};

std::vector<std::string> cells_of(RecordReader reader) { return reader.next().value_or(Record()).cells; }

// Typographic signs become plain, and what only decorates a number goes.
std::string without_decoration(std::string_view line) {
  std::string text(line);
  for (const char* minus : {"\u2212", "\u2013", "\u2010", "\u2011"}) text = replace_all(text, minus, "-");
  for (const char* mark : {"°", "º", "\u00A0", "\u202F", "\u2009", "[", "]", "{", "}", "=", "'"}) {
    text = replace_all(text, mark, " ");
  }
  // Brackets around a number may mean a minus sign, so they go only before a unit.
  return replace_all(replace_all(lower_case(text), "(deg", " deg"), "(rad", " rad");
}

std::vector<RawLine> raw_lines(std::string_view text) {
  std::vector<RawLine> lines;
  for (int number = 1; const std::string& whole : split_list(text, '\n')) {
    std::string_view line = trim(whole);
    const std::size_t comment = std::min({line.find_first_of("#%"), line.find("//"), line.size()});
    const bool is_comment = comment == 0;
    line = is_comment ? line.substr(std::min(line.find_first_not_of("#%/"), line.size()))
                      : line.substr(0, comment);
    lines.push_back({number++, is_comment, std::string(line)});
  }
  return lines;
}

std::optional<double> parse_angle(std::string_view text) {
  for (const std::string_view unit : {"degrees", "deg", "rad"}) {
    if (text.ends_with(unit)) text.remove_suffix(unit.size());
  }
  return parse_decimal(text);
}

AngleLine to_cells(const RawLine& raw, bool has_decimal_commas) {
  AngleLine line{raw.number, raw.is_comment};
  for (const std::string& text : cells_of(RecordReader::of_numbers(raw.text, has_decimal_commas))) {
    if (!text.empty()) line.cells.push_back({text, parse_angle(trim(text))});
  }
  return line;
}

// Lines such as "3,15" may be an index and an angle, if the first parts count up and the second look like
// whole numbers. Decimals have a fixed width or leading zeros, or are all zero.
bool are_indexed(const std::vector<const RawLine*>& lines, bool header_has_comma, const std::string& name) {
  std::set<std::string> seconds;
  std::set<std::size_t> widths;
  const auto start = parse_decimal(cells_of({lines[0]->text, ','}).at(0));
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto parts = cells_of({lines[i]->text, ','});
    if (!start || parts.size() != 2 || parse_decimal(parts[0]) != *start + static_cast<double>(i))
      return false;
    if (parts[1].size() > 1 && parts[1].starts_with('0')) return false;
    seconds.insert(parts[1]);
    widths.insert(parts[1].size());
  }
  if (seconds.size() == 1) return false;
  if (widths.size() > 1 || header_has_comma) return true;
  throw bad_input(
      "{} line {}: '{}' could be one angle, or an index and an angle: write the angles with decimal points",
      name, lines[0]->number, excerpt(lines[0]->text));
}

// Whether commas stand between cells, and not before decimals.
bool commas_separate(const std::vector<RawLine>& lines, const std::string& name) {
  std::vector<const RawLine*> numeric;
  bool has_decimal_comma = false;
  for (const RawLine& line : lines) {
    const AngleLine cells = to_cells(line, false);
    const auto numbers =
        std::ranges::count_if(cells.cells, [](const AngleCell& cell) { return cell.number.has_value(); });
    if (line.is_comment || 2 * numbers <= std::ssize(cells.cells))
      continue;  // A title says nothing of the numbers.
    numeric.push_back(&line);
    for (std::string_view word : cells_of(RecordReader::of_numbers(line.text, true))) {
      if (word.ends_with(',')) word.remove_suffix(1);
      if (word.find(',') == std::string_view::npos) continue;
      if (!parse_angle(word) || word.find_first_of(digits) > word.find(',')) return true;
      has_decimal_comma = true;
    }
  }
  if (!has_decimal_comma) return true;
  const std::string header = numeric[0] != lines.data() ? (numeric[0] - 1)->text : "";
  return are_indexed(numeric, cells_of({header, ','}).size() == 2 && header.find(", ") == std::string::npos,
                     name);
}

}  // namespace

bool AngleLine::has_number() const {
  return !is_comment &&
         std::ranges::any_of(cells, [](const AngleCell& cell) { return cell.number.has_value(); });
}

std::vector<AngleLine> split_angle_lines(std::string_view bytes, const std::string& name) {
  std::vector<RawLine> raw = raw_lines(without_decoration(decode_text(bytes, name)));
  const bool by_commas = commas_separate(raw, name);
  std::vector<AngleLine> lines;
  for (RawLine& line : raw) {
    line.text = replace_all(line.text + ' ', ", ", " ");  // No decimals follow these.
    AngleLine cells = to_cells(line, !by_commas);
    if (!cells.cells.empty()) lines.push_back(std::move(cells));
  }
  return lines;
}

}  // namespace traygrid::fbp
