// JSON for any struct or enum that Boost.Describe describes. Members keep their names; enumerators are spelt
// with dashes; durations are seconds. A member that the text lacks keeps its default.
#pragma once

#include "common/protocol/json_fillers.hpp"
#include "common/protocol/json_writer.hpp"

namespace traygrid {
namespace json {

// A struct with `static constexpr bool sparse = true` leaves its empty members out.
template <typename T>
concept Sparse = T::sparse;

template <typename T>
bool is_empty(const T& value) {
  if constexpr (requires { value.empty(); }) return value.empty();
  if constexpr (requires { value.has_value(); }) return !value.has_value();
  return false;
}

// Calls of `write` find every overload, also later ones, through their first argument.

inline void write(Writer& out, const std::string& text) { out.text(text); }
inline void write(Writer& out, const IndexSet& indices) { out.text(indices.text()); }
inline void write(Writer& out, bool flag) { out.boolean(flag); }
inline void write(Writer& out, double number) { out.number(number); }
inline void write(Writer& out, std::chrono::milliseconds time) {
  out.number(std::chrono::duration<double>(time).count());
}
void write(Writer& out, std::integral auto number) { out.integer(static_cast<std::int64_t>(number)); }
void write(Writer& out, DescribedEnum auto value) { out.text(name_of(value)); }
void write(Writer& out, std::same_as<Value> auto const& value) {
  std::visit([&](const auto& held) { write(out, held); }, value);
}

template <typename Tag>
void write(Writer& out, Id<Tag> id) {
  out.integer(id.value);
}

template <typename T>
void write(Writer& out, const std::optional<T>& value) {
  value ? write(out, *value) : out.null();
}

template <typename T>
void write(Writer& out, const std::vector<T>& values) {
  out.list([&] {
    for (const T& value : values) write(out, value);
  });
}

void write(Writer& out, std::same_as<TableRows> auto const& rows) {
  out.list([&] {
    for (std::size_t i = 0; i < rows.size(); ++i) write(out, rows[i]);
  });
}

template <typename T, typename Less>
void write(Writer& out, const std::map<std::string, T, Less>& values) {
  out.object([&] {
    for (const auto& entry : values) write(out.key(entry.first), entry.second);
  });
}

template <Struct T>
void write(Writer& out, const T& object) {
  const auto write_member = [&](auto member) {
    if (!Sparse<T> || !is_empty(object.*member.pointer)) write(out.key(member.name), object.*member.pointer);
  };
  out.object([&] { for_each_member<T>(write_member); });
}

}  // namespace json

template <typename T>
std::string to_json(const T& value, json::Layout layout = json::Layout::one_line) {
  json::Writer out;
  write(out, value);
  return std::move(out).finish(layout);
}

// This is for a file or a terminal: it is indented, and its last line is ended.
std::string json_document(const auto& value) { return to_json(value, json::Layout::indented) + '\n'; }

// Throws bad_input, naming the place, if `text` is not JSON or does not fit T.
template <typename T>
T from_json(std::string_view text, json::Unknown unknown = json::Unknown::ignore) {
  T value{};
  json::read(text, unknown, json::slot_of(value));
  return value;
}

}  // namespace traygrid
