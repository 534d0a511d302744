// The names of enumerators in JSON, SQL and tables: `in_use` is "in-use".
#pragma once

#include <boost/describe/enum.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace traygrid {

template <typename T>
concept DescribedEnum = boost::describe::has_describe_enumerators<T>::value;

std::string name_of(DescribedEnum auto value) {
  std::string name = boost::describe::enum_to_string(value, "");
  std::replace(name.begin(), name.end(), '_', '-');
  return name;
}

template <DescribedEnum T>
std::optional<T> enum_named(std::string_view name) {
  std::optional<T> found;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>([&](auto each) {
    if (name_of(each.value) == name) found = each.value;
  });
  return found;
}

template <DescribedEnum T>
std::string enum_names() {
  std::string names;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>(
      [&](auto each) { names += (names.empty() ? "" : ", ") + name_of(each.value); });
  return names;
}

}  // namespace traygrid
