#include "common/base/records.hpp"

#include <algorithm>

#include "common/base/text.hpp"

namespace traygrid {

std::optional<Record> RecordReader::next() {
  while (!rest_.empty()) {
    Record record = read_record();
    if (!std::ranges::all_of(record.cells, &std::string::empty)) return record;
  }
  return std::nullopt;
}

Record RecordReader::read_record() {
  const std::string_view start = rest_ = skip_padding(rest_);
  Record record{.line = line_};
  for (;;) {
    std::optional<std::string> quoted;
    if (rest_.starts_with('"')) {
      quoted = read_quoted_cell();
      record.bad_quotes |= !quoted;
    }
    record.cells.push_back(quoted ? std::move(*quoted) : read_plain_cell(record.cells.size() >= max_cells));
    if (joins_runs()) rest_ = skip_padding(rest_);
    if (rest_.empty() || rest_.front() == '\n') break;
    if (!joins_runs()) rest_ = skip_padding(rest_.substr(1));
  }
  record.text = start.substr(0, start.size() - rest_.size());
  line_ += 1 + static_cast<int>(std::ranges::count(record.text, '\n'));
  if (!rest_.empty()) rest_.remove_prefix(1);
  return record;
}

std::string RecordReader::read_plain_cell(bool is_last) {
  const auto end = std::ranges::find_if(rest_, [&](char c) { return is_last ? c == '\n' : ends_cell(c); });
  const std::string_view cell(rest_.begin(), end);
  rest_.remove_prefix(cell.size());
  return std::string(trim(cell));
}

// Reads nothing unless the closing quote ends the cell.
std::optional<std::string> RecordReader::read_quoted_cell() {
  std::size_t close = rest_.find('"', 1);
  while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\"")) {
    close = rest_.find('"', close + 2);
  }
  if (close == std::string_view::npos) return std::nullopt;
  std::string_view after = rest_.substr(close + 1);
  if (!joins_runs()) after = skip_padding(after);
  if (!after.empty() && !ends_cell(after.front())) return std::nullopt;
  std::string cell = replace_all(rest_.substr(1, close - 1), "\"\"", "\"");
  rest_ = after;
  return cell;
}

std::string_view RecordReader::skip_padding(std::string_view text) const {
  const auto is_padding = [&](char letter) {
    return letter != '\n' && (ends_cell(letter) ? joins_runs() : letter == ' ' || letter == '\t');
  };
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  return text;
}

}  // namespace traygrid
