// JSON for any struct or enum that Boost.Describe describes. Members keep their names; enumerators are spelt
// with dashes; durations are seconds. A member that the text lacks keeps its default.
#pragma once

#include <boost/describe/bases.hpp>
#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>

#include <chrono>
#include <concepts>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "common/protocol/enum_names.hpp"
#include "common/protocol/ids.hpp"
#include "common/protocol/index_set.hpp"
#include "common/protocol/json_value.hpp"

namespace traygrid {
namespace json {

template <typename T>
concept Struct = boost::describe::has_describe_members<T>::value;

// A struct with `static constexpr bool sparse = true` leaves its empty members out.
template <typename T>
concept Sparse = T::sparse;

template <typename T, typename Visit>
void for_each_member(Visit visit) {
  using namespace boost::describe;
  boost::mp11::mp_for_each<describe_members<T, mod_public | mod_inherited>>(visit);
}

template <typename T>
bool is_empty(const T& value) {
  if constexpr (requires { value.empty(); }) return value.empty();
  if constexpr (requires { value.has_value(); }) return !value.has_value();
  return false;
}

// Calls of `write` and `read` find every overload, also later ones, through their first argument.

inline void write(Out out, const std::string& text) { out.set(Value(text)); }
inline void write(Out out, const IndexSet& indices) { out.set(Value(indices.text())); }
inline void write(Out out, bool flag) { out.set(Value(flag)); }
inline void write(Out out, double number) { out.set(Value(number)); }
inline void write(Out out, std::chrono::milliseconds time) {
  write(out, std::chrono::duration<double>(time).count());
}
void write(Out out, std::same_as<Value> auto const& value) { out.set(value); }
void write(Out out, std::integral auto number) { out.set_integer(static_cast<std::int64_t>(number)); }
void write(Out out, DescribedEnum auto value) { write(out, name_of(value)); }

template <typename Tag>
void write(Out out, Id<Tag> id) {
  out.set_integer(id.value);
}

template <typename T>
void write(Out out, const std::optional<T>& value) {
  if (value) write(out, *value);
}

template <typename T>
void write(Out out, const std::vector<T>& values) {
  out.make_array();
  for (const T& value : values) write(out.append(), value);
}

template <typename T, typename Less>
void write(Out out, const std::map<std::string, T, Less>& values) {
  out.make_object();
  for (const auto& [key, value] : values) write(out.member(key), value);
}

template <Struct T>
void write(Out out, const T& object) {
  out.make_object();
  for_each_member<T>([&](auto member) {
    if (!Sparse<T> || !is_empty(object.*member.pointer))
      write(out.member(member.name), object.*member.pointer);
  });
}

inline void read(const In& in, std::string& text) { text = in.text(); }
inline void read(const In& in, IndexSet& indices) { indices = IndexSet::parse(in.text()); }
inline void read(const In& in, bool& flag) { flag = in.boolean(); }
inline void read(const In& in, double& number) { number = in.number(); }
inline void read(const In& in, std::chrono::milliseconds& time) { time = in.duration(); }
inline void read(const In& in, Value& value) { value = in.value(); }

template <std::integral T>
void read(const In& in, T& number) {
  constexpr auto most =
      std::min<std::uint64_t>(std::numeric_limits<T>::max(), std::numeric_limits<std::int64_t>::max());
  number = static_cast<T>(in.integer(std::numeric_limits<T>::min(), most));
}

template <DescribedEnum T>
void read(const In& in, T& value) {
  const auto named = enum_named<T>(in.text());
  if (!named) in.refuse("one of " + enum_names<T>());
  value = *named;
}

template <typename Tag>
void read(const In& in, Id<Tag>& id) {
  read(in, id.value);
}

template <typename T>
void read(const In& in, std::optional<T>& value) {
  read(in, value.emplace());
}

template <typename T>
void read(const In& in, std::vector<T>& values) {
  values.resize(in.length());
  for (std::size_t i = 0; i < values.size(); ++i) read(in.element(i), values[i]);
}

template <typename T, typename Less>
void read(const In& in, std::map<std::string, T, Less>& values) {
  in.for_each([&](const std::string& key, const In& value) { read(value, values[key]); });
}

template <Struct T>
void read(const In& in, T& object) {
  in.for_each([&](std::string_view key, const In& value) {
    bool known = false;
    for_each_member<T>([&](auto member) {
      if (key != member.name) return;
      known = true;
      read(value, object.*member.pointer);
    });
    if (!known) value.note_unknown();
  });
}

}  // namespace json

template <typename T>
std::string to_json(const T& value, json::Layout layout = json::Layout::one_line) {
  return json::print([&](json::Out out) { write(out, value); }, layout);
}

// Throws bad_input, naming the place, if `text` is not JSON or does not fit T.
template <typename T>
T from_json(std::string_view text, json::Unknown unknown = json::Unknown::ignore) {
  T value{};
  json::parse(text, unknown, [&](const json::In& in) { read(in, value); });
  return value;
}

}  // namespace traygrid
