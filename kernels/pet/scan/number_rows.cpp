#include "kernels/pet/scan/number_rows.hpp"

#include <algorithm>
#include <cctype>

#include "common/base/records.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/gzip.hpp"

namespace traygrid::pet {
namespace {

constexpr std::size_t most_heading_lines = 200;

bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t\r,;\x1a") == std::string_view::npos;
}
bool is_comment(std::string_view line) { return trim(line).starts_with('#'); }

bool ends_in_mid_line(const Source& source) {
  char last = '\n';
  if (source.size() > 0) source.read(source.size() - 1, std::as_writable_bytes(std::span(&last, 1)));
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
  if (name.ends_with("mm")) name.resize(name.size() - 2);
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

NumberRows::NumberRows(const Files& files, const std::string& name)
    : NumberRows(open_unpacked(files, name), name) {}

NumberRows::NumberRows(std::unique_ptr<Source> source, const std::string& name)
    : ends_in_mid_line_(ends_in_mid_line(*source)), lines_(std::move(source), name) {
  constexpr std::size_t least_columns = 3;
  std::vector<std::string> headings;
  for (auto line = lines_.next(); line && headings.size() < most_heading_lines; line = lines_.next()) {
    row_ = *line;
    has_decimal_commas_ = has_decimal_commas(row_);
    const bool has_text = parse().has_value();
    if (numbers_.size() >= (has_text ? 1 : least_columns)) {
      columns_ = numbers_.size();
      numbers();
      for (; names_.empty() && !headings.empty(); headings.pop_back())
        names_ = names_in(headings.back(), columns_);
      return;
    }
    if (!is_blank(row_)) headings.emplace_back(trim(row_));
  }
  throw bad_input("{} does not begin with rows of {} or more numbers", name, least_columns);
}

bool NumberRows::next() {
  while (const auto line = lines_.next()) {
    row_ = *line;
    if (!is_blank(row_) && !is_comment(row_)) return true;
  }
  return false;
}

// Stops at the first cell that is no number, and returns that.
std::optional<std::string_view> NumberRows::parse() {
  const auto is_gap = [&](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == ';' || letter == '"' ||
           (letter == ',' && !has_decimal_commas_);
  };
  numbers_.clear();
  for (auto start = std::ranges::find_if_not(row_, is_gap); start != row_.end() && *start != '#';) {
    const auto stop = std::find_if(start, row_.end(), is_gap);
    const std::string_view cell(start, stop);
    if (const auto number = parse_decimal(cell)) {
      numbers_.push_back(*number);
    } else if (const std::string word = lower_case(cell); word == "true" || word == "false") {
      numbers_.push_back(word == "true" ? 1 : 0);
    } else {
      return cell;
    }
    start = std::find_if_not(stop, row_.end(), is_gap);
  }
  return std::nullopt;
}

const std::vector<double>& NumberRows::numbers() {
  if (const auto cell = parse())
    throw fault(fmt::format("'{}' is not a number: correct or remove it", excerpt(*cell)));
  if (numbers_.size() != columns_) {
    throw fault(fmt::format("it has {} numbers, but the first row has {}: correct or remove it",
                            numbers_.size(), columns_));
  }
  return numbers_;
}

bool NumberRows::is_cut_short() {
  return ends_in_mid_line_ && lines_.at_end() && (parse() || numbers_.size() < columns_);
}

std::optional<std::size_t> NumberRows::find_column(std::initializer_list<std::string_view> names) const {
  const auto found = std::ranges::find_first_of(names_, names);
  if (found == names_.end()) return std::nullopt;
  return found - names_.begin();
}

Error NumberRows::fault(std::string_view what) const {
  return bad_input("{} line {}: {}", lines_.name(), lines_.number(), what);
}

}  // namespace traygrid::pet
