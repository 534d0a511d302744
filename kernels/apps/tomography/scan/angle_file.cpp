// Finds the angles among the lines and columns of a text file.
#include <algorithm>
#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/tomography/scan/angle_lines.hpp"
#include "kernels/apps/tomography/scan/angles.hpp"

namespace traygrid::fbp {
namespace {

using Numbers = std::vector<double>;

Numbers numbers_in(const AngleLine& line) {
  Numbers numbers;
  for (const AngleCell& cell : line.cells) {
    if (cell.number) numbers.push_back(*cell.number);
  }
  return numbers;
}

std::vector<const AngleCell*> words_in(const AngleLine& line) {
  std::vector<const AngleCell*> words;
  for (const AngleCell& cell : line.cells) {
    if (!cell.number) words.push_back(&cell);
  }
  return words;
}

bool says_radians(const AngleCell& cell) {
  const std::string& text = cell.text;
  return text == "rad" || text == "rad)" || text.ends_with("_rad") || text.ends_with("/rad") ||
         text.find("radian") != std::string::npos || (cell.number && text.ends_with("rad"));
}

bool is_unit(const AngleCell& cell) {
  return cell.text.starts_with("deg") || cell.text.starts_with("rad") || cell.text.starts_with('(') ||
         cell.text == "s" || cell.text == "ms";
}

bool names_angle(const AngleCell& cell) {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"angle", "theta", "tilt", "rot", "omega", "phi"},
      [&](const char* word) { return cell.text.find(word) != std::string::npos; });
}

bool resembles_number(const std::string& text) {
  const bool starts_with_letter = text[0] >= 'a' && text[0] <= 'z';
  return text == "nan" || text == "inf" ||
         (!starts_with_letter && text.find_first_of("0123456789") != std::string::npos);
}

// The lines that hold angles, and the one above them.
struct Body {
  std::optional<AngleLine> header;
  std::vector<AngleLine> lines;
};

// A title may have a number in it, but it has another count of words than the lines with most of the numbers.
Body find_body(const std::vector<AngleLine>& lines, const std::string& name) {
  std::map<std::size_t, std::size_t> numbers_by_words;
  for (const AngleLine& line : lines) {
    if (line.has_number()) numbers_by_words[words_in(line).size()] += numbers_in(line).size();
  }
  if (numbers_by_words.empty()) throw bad_input("{} holds no angles: write one number on each line", name);
  const std::size_t words =
      std::ranges::max_element(numbers_by_words, {}, [](const auto& entry) { return entry.second; })->first;
  const auto fits = [&](const AngleLine& line) {
    return line.has_number() && words_in(line).size() == words;
  };

  const std::size_t width = std::ranges::find_if(lines, fits)->cells.size();
  const auto is_meant_as_angle = [&](const AngleLine& line) {
    return fits(line) ||
           (!line.is_comment && line.cells.size() == width && resembles_number(line.cells[0].text));
  };
  const auto first = std::ranges::find_if(lines, is_meant_as_angle);
  const auto end = std::find_if(lines.rbegin(), lines.rend(), is_meant_as_angle).base();
  Body body{.header = first != lines.begin() ? std::optional(first[-1]) : std::nullopt};
  for (const AngleLine& line : std::span(first, end)) {
    if (line.is_comment) continue;
    if (!fits(line)) {
      const auto odd = words_in(line);
      throw bad_input(
          "{} line {}: '{}' is not an angle like those around it: correct it, or start the line with #", name,
          line.number, excerpt(odd.empty() ? line.cells[0].text : odd.back()->text));
    }
    body.lines.push_back(line);
  }
  return body;
}

bool is_index(const Numbers& column) {
  const auto skips =
      std::ranges::adjacent_find(column, [](double one, double next) { return next != one + 1; });
  return (column[0] == 0 || column[0] == 1) && skips == column.end();
}

bool is_constant(const Numbers& column) {
  return std::ranges::count(column, column[0]) == std::ssize(column);
}

// The numeric columns; none if the lines differ in length.
std::vector<Numbers> columns_of(const Body& body) {
  std::vector<Numbers> columns(numbers_in(body.lines[0]).size());
  for (const AngleLine& line : body.lines) {
    const Numbers numbers = numbers_in(line);
    if (numbers.size() != columns.size()) return {};
    for (std::size_t i = 0; i < numbers.size(); ++i) columns[i].push_back(numbers[i]);
  }
  return columns;
}

// Which of the numeric columns the header calls an angle, if exactly one.
std::optional<std::size_t> named_column(const Body& body) {
  if (!body.header) return std::nullopt;
  std::vector<AngleCell> names = body.header->cells;
  std::vector<AngleCell> cells = body.lines[0].cells;
  std::erase_if(names, is_unit);
  std::erase_if(cells, is_unit);
  if (names.size() != cells.size() || std::ranges::count_if(names, names_angle) != 1) return std::nullopt;
  const auto cell = cells.begin() + (std::ranges::find_if(names, names_angle) - names.begin());
  if (!cell->number) return std::nullopt;
  return std::count_if(cells.begin(), cell,
                       [](const AngleCell& before) { return before.number.has_value(); });
}

Numbers choose_angles(const Body& body, const std::string& name) {
  Numbers all;
  for (const AngleLine& line : body.lines) std::ranges::copy(numbers_in(line), std::back_inserter(all));
  if (body.lines.size() == 1 || all.size() == body.lines.size()) return all;

  std::vector<Numbers> columns = columns_of(body);
  if (const auto named = named_column(body); named && !columns.empty()) return columns[*named];
  std::erase_if(columns, is_constant);
  if (columns.size() > 1 && is_index(columns[0])) columns.erase(columns.begin());
  if (columns.size() == 1) return columns[0];
  // One list, wrapped over several lines.
  if (std::ranges::is_sorted(all) || std::ranges::is_sorted(all, std::greater())) return all;
  const auto count = [](const AngleLine& line) { return numbers_in(line).size(); };
  const auto [shortest, longest] = std::ranges::minmax(body.lines, {}, count);
  if (count(shortest) < count(longest)) {
    throw bad_input("{} line {} has fewer numbers than line {}: fill it in, or keep the angles alone", name,
                    shortest.number, longest.number);
  }
  throw bad_input(
      "{} line {}: either {} or {} could be the angle: keep one column, or head the right one \"angle\"",
      name, shortest.number, numbers_in(shortest)[0], numbers_in(shortest)[1]);
}

}  // namespace

AngleList parse_angle_file(std::string_view bytes, const std::string& name) {
  const Body body = find_body(split_angle_lines(bytes, name), name);
  const auto mentions_degrees = [](const AngleLine& line) {
    return std::ranges::any_of(
        line.cells, [](const AngleCell& cell) { return cell.text.find("deg") != std::string::npos; });
  };
  const auto mentions_radians = [&](const AngleLine& line) {
    return std::ranges::any_of(line.cells, says_radians) && !mentions_degrees(line);
  };
  const bool in_degrees = mentions_degrees(body.lines[0]) || (body.header && mentions_degrees(*body.header));
  const bool in_radians = mentions_radians(body.lines[0]) || (body.header && mentions_radians(*body.header));
  return {choose_angles(body, name), in_radians ? "rad" : in_degrees ? "deg" : "", name};
}

}  // namespace traygrid::fbp
