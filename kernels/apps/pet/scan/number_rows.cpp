#include "kernels/apps/pet/scan/number_rows.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "common/base/records.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/gzip.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t most_heading_lines = 200;

bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t\r,;\x1a") == std::string_view::npos;
}

// What a spreadsheet leaves in a cell that it cannot compute begins with '#' too.
bool is_comment(std::string_view text) {
  constexpr std::array errors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  text = trim(text);
  return text.starts_with('#') &&
         std::ranges::none_of(errors, [&](const char* error) { return text.starts_with(error); });
}

double number_in(std::string_view cell) {
  if (const auto number = parse_decimal(cell)) return *number;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return NAN;
}

bool is_text(double cell) { return std::isnan(cell); }

// A title must not pass for a row, nor a row with a bad cell for a title.
bool is_row(const std::vector<double>& cells, std::size_t least_columns) {
  const auto texts = std::ranges::count_if(cells, is_text);
  if (texts == 0) return cells.size() >= least_columns;
  return !is_text(cells.front()) || 3 * texts <= std::ssize(cells);
}

// A few such numbers could be a row, unless an empty cell stands above an index.
bool numbers_columns(std::string_view line, const std::vector<double>& cells) {
  constexpr std::size_t telling_cells = 8;
  double next = 0;
  return !cells.empty() && (line.starts_with(',') || cells.size() >= telling_cells) &&
         std::ranges::all_of(cells, [&](double cell) { return cell == next++; });
}

bool ends_in_mid_line(const Source& source) {
  if (source.size() == 0) return false;
  const char last = read_bytes(source, source.size() - 1, 1).front();
  return last != '\n' && last != '\r';
}

bool has_decimal_commas(std::string_view row) {
  const std::string_view cells = trim(row);
  if (cells.find(';') != std::string_view::npos) return true;
  return cells.find('\t') != std::string_view::npos && cells.find(",\t") == std::string_view::npos;
}

std::string plain_name(std::string_view cell) {
  std::string name = lower_case(cell);
  std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return name;
}

// Nothing unless the line has a cell for each column.
std::vector<std::string> names_in(std::string_view line, std::size_t columns) {
  line = trim(line.substr(line.starts_with('#') ? 1 : 0));
  for (const char delimiter : {';', ',', '\t', any_spaces}) {
    std::optional<Record> record = RecordReader(line, delimiter).next();
    if (!record) break;
    std::vector<std::string>& names = record->cells;
    if (names.size() == columns + 1 && names.back().empty()) names.pop_back();
    if (names.size() != columns) continue;
    std::ranges::transform(names, names.begin(), plain_name);
    return std::move(names);
  }
  return {};
}

}  // namespace

NumberRows::NumberRows(const Files& files, const std::string& name, RowForm form)
    : NumberRows(open_unpacked(files, name), name, form) {}

NumberRows::NumberRows(std::unique_ptr<Source> source, const std::string& name, RowForm form)
    : ends_in_mid_line_(ends_in_mid_line(*source)), lines_(std::move(source), name) {
  std::vector<std::string> headings;
  for (auto line = lines_.next(); line && headings.size() < most_heading_lines; line = lines_.next()) {
    row_ = *line;
    has_decimal_commas_ = form.has_decimal_commas || has_decimal_commas(row_);
    parse();
    if (form.may_number_columns && numbers_columns(row_, numbers_)) continue;
    if (is_row(numbers_, form.least_columns)) {
      columns_ = numbers_.size();
      ends_with_text_ = is_text(numbers_.back());
      for (; names_.empty() && !headings.empty(); headings.pop_back())
        names_ = names_in(headings.back(), columns_);
      read();
      return;
    }
    if (!is_blank(row_)) headings.emplace_back(trim(row_));
  }
  throw bad_input("{} does not begin with rows of {} or more numbers", name, form.least_columns);
}

bool NumberRows::next() {
  while (const auto line = lines_.next()) {
    row_ = *line;
    if (!is_blank(row_) && !is_comment(row_)) return true;
  }
  return false;
}

void NumberRows::parse() {
  cells_ = RecordReader::of_numbers(row_, has_decimal_commas_).next().value_or(Record()).cells;
  cells_.erase(std::ranges::find_if(cells_, is_comment), cells_.end());
  numbers_.resize(cells_.size());
  std::ranges::transform(cells_, numbers_.begin(), number_in);
}

void NumberRows::read() {
  parse();
  if (names_.empty() || numbers_.size() != columns_) {
    for (std::size_t column = 0; column < numbers_.size(); ++column) at(column);
  }
  if (numbers_.size() != columns_) {
    throw fault(fmt::format("it has {} numbers, but the first row has {}: correct or remove it",
                            numbers_.size(), columns_));
  }
}

double NumberRows::at(std::size_t column) const {
  if (is_text(numbers_[column]))
    throw fault(fmt::format("'{}' is not a number: correct or remove it", excerpt(cells_[column])));
  return numbers_[column];
}

bool NumberRows::is_cut_short() {
  if (!ends_in_mid_line_ || !lines_.at_end()) return false;
  parse();
  return numbers_.size() < columns_ || (is_text(numbers_.back()) && !ends_with_text_);
}

std::optional<std::size_t> NumberRows::find_column(std::initializer_list<std::string_view> names) const {
  const auto found =
      std::ranges::find_first_of(names_, names, [](std::string_view given, std::string_view name) {
        return given.substr(0, given.size() - (given.ends_with("mm") ? 2 : 0)) == name;
      });
  if (found == names_.end()) return std::nullopt;
  return found - names_.begin();
}

std::optional<std::size_t> NumberRows::find_exact_column(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) return std::nullopt;
  return found - names_.begin();
}

Error NumberRows::fault(std::string_view what) const {
  return bad_input("{} line {}: {}", lines_.name(), lines_.number(), what);
}

}  // namespace traygrid::pet
