// Reads a Sudoku as people write one: a row to a line, with numbers for values and 0 or one of ". _ - *" for
// blanks. Up to 9 by 9 nothing need stand between the cells, and the whole grid may be one line. A title,
// rulers, and what follows a '#', are passed over.
#pragma once

#include <traygrid/plugin.hpp>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string_view>

#include "units.h"

namespace sudoku {

struct Board {
  int order = 0;
  std::vector<std::uint16_t> cells;
};

namespace reading {

constexpr std::string_view separators = " \t,;|\"[]";
constexpr std::string_view blanks = "._-*";
constexpr std::size_t most_digits = 9;
constexpr std::size_t shown_letters = 20;

struct Line {
  int number = 0;
  std::string_view text;
};

inline std::size_t root_of(std::size_t square) { return std::lround(std::sqrt(static_cast<double>(square))); }
inline bool is_square(std::size_t count) { return root_of(count) * root_of(count) == count; }

// Tabs alone are a spreadsheet's row of blanks.
inline bool has_cells(std::string_view line) {
  return line.find_first_not_of(" \t|+-=[]") != std::string_view::npos || line.starts_with("\t\t\t");
}

inline std::vector<Line> lines_with_cells(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(whole.size());
    text.remove_prefix(std::min<std::size_t>(text.size(), text.starts_with("\r\n") ? 2 : 1));
    const std::string_view line = whole.substr(0, whole.find('#'));
    if (has_cells(line)) lines.push_back({number, line});
  }
  return lines;
}

// Without a title, and the empty rows that a spreadsheet adds at the end.
inline std::vector<Line> rows_among(std::vector<Line> lines) {
  while (!is_square(lines.size()) &&
         std::isalpha(static_cast<unsigned char>(lines.front().text.front())) != 0)
    lines.erase(lines.begin());
  while (!is_square(lines.size()) &&
         lines.back().text.find_first_not_of(separators) == std::string_view::npos)
    lines.pop_back();
  return lines;
}

// As a spreadsheet saves it: each comma or semicolon, or else each tab, ends a cell, which may be empty.
inline std::vector<std::string_view> delimited_cells(std::string_view line) {
  const std::string_view delimiters = line.find_first_of(",;") != std::string_view::npos ? ",;" : "\t";
  std::vector<std::string_view> cells;
  for (std::size_t start = 0; start <= line.size() && cells.size() <= max_side;) {
    std::string_view cell = line.substr(start, line.find_first_of(delimiters, start) - start);
    start += cell.size() + 1;
    cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(separators)));
    cells.push_back(cell.substr(0, cell.find_last_not_of(separators) + 1));
  }
  return cells;
}

inline std::vector<std::string_view> spaced_cells(std::string_view line, std::size_t most_letters) {
  std::vector<std::string_view> cells;
  for (std::size_t start = line.find_first_not_of(separators);
       start < line.size() && cells.size() <= max_side;) {
    cells.push_back(
        line.substr(start, std::min(most_letters, line.find_first_of(separators, start) - start)));
    start = line.find_first_not_of(separators, start + cells.back().size());
  }
  return cells;
}

// Of a grid that is all on one line.
inline std::size_t count_cells(std::string_view line) {
  const std::size_t delimited = delimited_cells(line).size();
  const bool is_grid = delimited > 1 && is_square(delimited) && is_square(root_of(delimited));
  return is_grid ? delimited : spaced_cells(line, 1).size();
}

inline std::vector<std::string_view> cells_in(std::string_view line, std::size_t expected, std::size_t side) {
  std::vector<std::string_view> cells = delimited_cells(line);
  while (cells.size() > expected && cells.back().empty()) cells.pop_back();
  if (cells.size() == expected) return cells;

  // Digits run together in groups of one length. Among lone digits, "10" is a number.
  cells = spaced_cells(line, line.size());
  const bool are_groups =
      std::ranges::all_of(cells, [&](std::string_view cell) { return cell.size() == cells.front().size(); });
  return cells.size() < expected && side <= most_digits && are_groups ? spaced_cells(line, 1) : cells;
}

// NumPy and pandas write 5 as 5.0.
inline std::uint16_t value_of(std::string_view cell, std::size_t side, const std::string& where) {
  if (cell.empty() || (cell.size() == 1 && blanks.find(cell) != std::string_view::npos)) return 0;
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  const bool is_whole =
      error == std::errc() && end == cell.data() + cell.size() && value == std::floor(value);
  if (is_whole && value >= 0 && value <= static_cast<double>(side)) return static_cast<std::uint16_t>(value);
  throw tg::BadInput(where + ": '" + std::string(cell.substr(0, shown_letters)) +
                     "' is neither a number from 1 to " + std::to_string(side) + " nor a blank (0 or .)");
}

}  // namespace reading

// Throws tg::BadInput, naming the place.
inline Board read_board(std::string_view text, const std::string& file) {
  using namespace reading;
  if (text.find('\0') != std::string_view::npos)
    throw tg::BadInput(file + " is not plain text: save it as text or CSV, in UTF-8");
  const std::vector<Line> lines = rows_among(lines_with_cells(text));
  const bool is_one_line = lines.size() == 1;
  const std::size_t side = is_one_line ? root_of(count_cells(lines[0].text)) : lines.size();
  const std::size_t order = root_of(side);
  if (order == 0 || order > max_order || order * order != side) {
    throw tg::BadInput(file + " has " + std::to_string(lines.size()) +
                       " rows, but a Sudoku has 4, 9, 16 or another square of them, up to " +
                       std::to_string(max_side));
  }

  Board board{static_cast<int>(order), {}};
  const std::size_t expected = is_one_line ? side * side : side;
  for (const Line& line : lines) {
    const std::string where = file + " line " + std::to_string(line.number);
    const std::vector<std::string_view> cells = cells_in(line.text, expected, side);
    if (cells.size() != expected) {
      throw tg::BadInput(where + " has " + (cells.size() < expected ? "fewer" : "more") + " than " +
                         std::to_string(expected) + " cells");
    }
    for (const std::string_view cell : cells) board.cells.push_back(value_of(cell, side, where));
  }
  return board;
}

}  // namespace sudoku
