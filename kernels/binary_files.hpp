// Files in which an app's steps pass plain structs and numbers to each other. Only one version of one app
// ever reads them.
#pragma once

#include <ranges>
#include <type_traits>

#include "kernels/files.hpp"

namespace traygrid {

template <std::ranges::contiguous_range Values>
void write_values(Outputs& outputs, const std::string& name, const Values& values) {
  static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>);
  outputs.append(name, std::as_bytes(std::span(values)));
}

template <typename Value>
void write_value(Outputs& outputs, const std::string& name, const Value& value) {
  write_values(outputs, name, std::span(&value, 1));
}

template <typename Value>
std::vector<Value> read_values(const Source& source) {
  std::vector<Value> values(source.size() / sizeof(Value));
  source.read(0, std::as_writable_bytes(std::span(values)));
  return values;
}

template <typename Value>
std::vector<Value> read_values(const Files& files, const std::string& name) {
  return read_values<Value>(*files.open(name));
}

template <typename Value>
Value read_value(const Files& files, const std::string& name) {
  return read_values<Value>(files, name).at(0);
}

}  // namespace traygrid
