#include "kernels/formats/star.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "common/base/text.hpp"

namespace traygrid {
namespace {

constexpr std::string_view block_mark = "data_";
constexpr std::string_view loop_mark = "loop_";

bool is_blank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }
bool is_quote(char letter) { return letter == '"' || letter == '\''; }

std::string_view skip_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}

// Where the quote that starts `text` is closed: only before a blank, so that 'it's' is one value.
std::size_t closing_quote(std::string_view text) {
  std::size_t end = text.find(text.front(), 1);
  while (end < text.size() - 1 && !is_blank(text[end + 1])) end = text.find(text.front(), end + 1);
  return end;
}

bool starts_with_mark(std::string_view text) {
  const std::string start = lower_case(text.substr(0, block_mark.size()));
  return start.starts_with('_') || start == block_mark || start == loop_mark;
}

}  // namespace

std::optional<std::size_t> StarTable::column(std::string_view label) const {
  const auto found = std::ranges::find(labels, lower_case(label), lower_case);
  return found == labels.end() ? std::nullopt : std::optional<std::size_t>(found - labels.begin());
}

std::optional<double> star_number(std::string_view value) {
  if (value.starts_with('+') && !value.starts_with("+-")) value.remove_prefix(1);
  const char* const end = value.data() + value.size();
  double number = 0;
  const auto [stop, problem] = std::from_chars(value.data(), end, number);
  if (problem != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

StarReader::StarReader(const Files& files, const std::string& name) : lines_(files, name) {}

Error StarReader::error_at(std::uint64_t line, std::string_view problem) const {
  return bad_input("{} line {}: {}", lines_.name(), line, problem);
}

bool StarReader::next_table() {
  if (has_rows_ && table_.is_loop) skip_rows();
  has_rows_ = false;
  for (; peek() == Kind::block; take()) table_.block = words_.front().substr(block_mark.size());
  line_ = lines_.number();
  if (peek() == Kind::end) return false;
  if (peek() == Kind::values) {
    throw error(fmt::format("'{}' stands outside any table, where a STAR file has data_, loop_ or a _label",
                            excerpt(words_.front())));
  }
  table_.is_loop = peek() == Kind::loop;
  if (table_.is_loop) take();
  read_labels();
  has_rows_ = true;
  return true;
}

bool StarReader::next_row() {
  if (!has_rows_) return false;
  if (!table_.is_loop) {
    // The line that ended the keys is still needed, so their values are held apart.
    row_.assign(key_values_.begin(), key_values_.end());
    has_rows_ = false;
    return true;
  }
  if (peek() != Kind::values) return false;
  take();
  line_ = lines_.number();
  if (words_.size() != table_.labels.size()) {
    throw error(fmt::format("the row has {} values for {} columns: {}", words_.size(), table_.labels.size(),
                            words_.size() < table_.labels.size() ? "is one missing, or the file cut short?"
                                                                 : "a value with spaces needs quotes"));
  }
  row_.swap(words_);
  return true;
}

StarReader::Kind StarReader::peek() {
  while (!peeked_) look_at(lines_.next());
  return *peeked_;
}

void StarReader::skip_rows() {
  while (peeked_.value_or(Kind::values) == Kind::values) {
    take();
    const std::optional<std::string_view> text = lines_.next();
    if (!text || starts_with_mark(skip_blanks(*text))) look_at(text);
  }
}

void StarReader::look_at(std::optional<std::string_view> text) {
  if (!text) {
    peeked_ = Kind::end;
    return;
  }
  split(*text);
  if (!words_.empty()) peeked_ = starts_with_mark(skip_blanks(*text)) ? kind_of_marked() : Kind::values;
}

void StarReader::split(std::string_view text) {
  words_.clear();
  for (text = skip_blanks(text); !text.empty() && text.front() != '#'; text = skip_blanks(text)) {
    if (is_quote(text.front())) {
      const std::size_t end = closing_quote(text);
      if (end == std::string_view::npos) throw error_at(lines_.number(), "a quote is not closed");
      words_.push_back(text.substr(1, end - 1));
      text.remove_prefix(end + 1);
    } else {
      std::size_t end = 0;
      while (end < text.size() && !is_blank(text[end])) ++end;
      words_.push_back(text.substr(0, end));
      text.remove_prefix(end);
    }
  }
}

// RELION does not quote a file such as data_2024/a.mrc, though it may start a row.
StarReader::Kind StarReader::kind_of_marked() const {
  const std::string first = lower_case(words_.front());
  if (first.starts_with('_')) return words_.size() <= 2 ? Kind::label : Kind::values;
  if (words_.size() > 1 || first.ends_with(".mrc")) return Kind::values;
  if (first.starts_with(block_mark)) return Kind::block;
  return first == loop_mark ? Kind::loop : Kind::values;
}

void StarReader::read_labels() {
  table_.labels.clear();
  key_values_.clear();
  std::set<std::string> seen;
  for (; peek() == Kind::label; take()) {
    const std::string_view label = words_.front().substr(1);
    if (!seen.insert(lower_case(label)).second)
      throw error_at(lines_.number(), fmt::format("the table has _{} twice: remove one", excerpt(label)));
    if (seen.size() > most_columns)
      throw error_at(lines_.number(), fmt::format("a table may have at most {} columns", most_columns));
    table_.labels.emplace_back(label);
    key_values_.emplace_back(words_.size() > 1 ? words_[1] : "");
  }
}

void StarWriter::begin_table(const StarTable& table) {
  if (!table_ || table_->block != table.block || !table.is_loop)
    buffer_ += fmt::format("\n# version 30001\n\n{}{}\n", block_mark, table.block);
  table_ = table;
  buffer_ += '\n';
  if (!table.is_loop) return;
  buffer_.append(loop_mark) += '\n';
  for (std::size_t i = 0; i < table.labels.size(); ++i)
    buffer_ += fmt::format("_{} #{}\n", table.labels[i], i + 1);
}

void StarWriter::write_row(std::span<const std::string_view> values) {
  constexpr std::size_t chunk_bytes = 1 << 20;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!table_->is_loop) buffer_ += fmt::format("_{} ", table_->labels[i]);
    write_value(values[i], i == 0);
    buffer_ += table_->is_loop && i + 1 < values.size() ? ' ' : '\n';
  }
  if (buffer_.size() >= chunk_bytes) flush();
}

void StarWriter::finish() {
  buffer_ += '\n';
  flush();
}

void StarWriter::write_value(std::string_view value, bool starts_line) {
  const bool is_misread = starts_line && (starts_with_mark(value) || value.starts_with("\uFEFF"));
  if (!value.empty() && !is_quote(value.front()) && value.front() != '#' &&
      std::ranges::none_of(value, is_blank) && !is_misread) {
    buffer_ += value;
    return;
  }
  for (const char quote : {'"', '\''}) {
    const std::string quoted = fmt::format("{0}{1}{0}", quote, value);
    if (closing_quote(quoted) == quoted.size() - 1 && value.find('\n') == std::string_view::npos) {
      buffer_ += quoted;
      return;
    }
  }
  throw bad_input("{} cannot hold '{}', with its quotes or line ends: rename it", name_, excerpt(value));
}

void StarWriter::flush() {
  outputs_.append(name_, std::as_bytes(std::span(buffer_)));
  buffer_.clear();
}

}  // namespace traygrid
