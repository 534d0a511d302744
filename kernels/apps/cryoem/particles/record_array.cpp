#include "kernels/apps/cryoem/particles/record_array.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "common/base/error.hpp"

namespace traygrid::cryoem {
namespace {

constexpr std::size_t most_bytes = 1 << 20;  // This bounds the header, a record, and what is read at once.

// Returns what stands before `mark`, and leaves in `text` what follows it. Both are empty if there is no
// mark.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::size_t place = text.find(mark);
  const std::string_view before = place == std::string_view::npos ? "" : text.substr(0, place);
  text.remove_prefix(place == std::string_view::npos ? text.size() : place + mark.size());
  return before;
}

// The product of the numbers in a text such as "(2, 3)". It stops growing where it is too large for any file.
std::uint64_t product_of(std::string_view text) {
  constexpr std::uint64_t limit = UINT32_MAX;
  std::uint64_t product = 1;
  for (std::size_t place = 0; (place = text.find_first_of("0123456789", place)) != std::string_view::npos;) {
    std::uint64_t factor = limit;
    place = std::from_chars(&text[place], text.data() + text.size(), factor).ptr - text.data();
    product = std::min(product * std::min(factor, limit), limit);
  }
  return product;
}

}  // namespace

// The file has six bytes of magic, two of version, and the header's length: two bytes in version 1, and four
// since.
RecordArray::RecordArray(const Files& files, std::string name)
    : name_(std::move(name)), source_(files.open(name_)) {
  constexpr std::size_t version_at = 6;
  constexpr std::size_t length_at = 8;
  const auto need = [&](std::uint64_t bytes) {
    if (source_->size() < bytes) throw bad_input("{} is truncated: copy it again", name_);
  };
  std::uint32_t length = 0;
  need(length_at + sizeof length);
  const std::string lead = read_bytes(*source_, 0, length_at + sizeof length);
  const std::size_t length_bytes = lead[version_at] == 1 ? 2 : 4;
  std::memcpy(&length, &lead[length_at], length_bytes);
  start_ = length_at + length_bytes + length;
  need(start_);
  read_description(read_bytes(*source_, start_ - length, std::min<std::size_t>(length, most_bytes)));
  need(start_ + size_ * record_bytes_);
}

// The header is Python: {'descr': [('uid', '<u8'), ('blob/shape', '<u4', (2,))], ..., 'shape': (8,), }
void RecordArray::read_description(std::string_view header) {
  std::string_view shape = header;
  take_until(shape, "'shape': (");
  size_ = product_of(take_until(shape, ")"));
  take_until(header, "'descr': [");
  std::string_view fields = take_until(header, "]");
  for (take_until(fields, "('"); !fields.empty(); take_until(fields, "('")) {
    const std::string_view label = take_until(fields, "', '");
    const std::string_view type = take_until(fields, "'");
    if (type.size() < 3 || type[0] == '>')
      throw bad_input("{} has a column of objects or of big-endian numbers: export it from cryoSPARC again",
                      name_);
    const Column column{type[1], record_bytes_, product_of(type) * (type[1] == 'U' ? 4 : 1),
                        product_of(take_until(fields, ")"))};
    record_bytes_ += std::min(column.item_bytes, most_bytes + 1) * column.items;
    if (record_bytes_ > most_bytes)
      throw bad_input("{} has records of more than 1 MiB: it lists no particles", name_);
    columns_.emplace(label, column);
  }
  if (record_bytes_ == 0)
    throw bad_input("{} is a NumPy array without named columns: give a .cs or STAR file, or an MRC stack",
                    name_);
}

std::optional<RecordArray::Column> RecordArray::text_column(std::string_view label) const {
  const auto found = columns_.find(label);
  if (found == columns_.end()) return std::nullopt;
  const Column& column = found->second;
  if (column.kind != 'S' || column.items != 1)
    throw bad_input("{}: {} is not a string of bytes: export the file from cryoSPARC again", name_, label);
  return column;
}

std::optional<RecordArray::Column> RecordArray::number_column(std::string_view label,
                                                              std::size_t items) const {
  const auto found = columns_.find(label);
  if (found == columns_.end()) return std::nullopt;
  const Column& column = found->second;
  const bool is_real = column.kind == 'f' && column.item_bytes >= sizeof(float);
  if ((!is_real && column.kind != 'i' && column.kind != 'u') || !std::has_single_bit(column.item_bytes) ||
      column.item_bytes > sizeof(double) || column.items != items)
    throw bad_input("{}: {} does not hold {} number(s): export the file from cryoSPARC again", name_, label,
                    items);
  return column;
}

void RecordArray::seek(std::uint64_t index) {
  if (index < block_first_ || (index - block_first_) * record_bytes_ >= block_.size()) {
    block_first_ = index;
    block_ = read_bytes(*source_, start_ + index * record_bytes_,
                        std::min<std::uint64_t>(size_ - index, most_bytes / record_bytes_) * record_bytes_);
  }
  record_ = std::string_view(block_).substr((index - block_first_) * record_bytes_, record_bytes_);
}

std::uint64_t RecordArray::bits(const Column& column, std::size_t item) const {
  std::uint64_t value = 0;
  std::memcpy(&value, &record_[column.offset + item * column.item_bytes], column.item_bytes);
  return value;
}

double RecordArray::number(const Column& column, std::size_t item) const {
  const std::uint64_t value = bits(column, item);
  if (column.kind == 'u') return static_cast<double>(value);
  if (column.kind == 'i') {
    const std::size_t unused = 8 * (sizeof value - column.item_bytes);
    return static_cast<double>(static_cast<std::int64_t>(value << unused) >> unused);
  }
  if (column.item_bytes == sizeof(double)) return std::bit_cast<double>(value);
  return std::bit_cast<float>(static_cast<std::uint32_t>(value));
}

std::string_view RecordArray::text(const Column& column) const {
  const std::string_view padded = record_.substr(column.offset, column.item_bytes);
  return padded.substr(0, padded.find('\0'));
}

}  // namespace traygrid::cryoem
