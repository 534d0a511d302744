// Lets the kit see into an app's values, so that it can store, add and compare them.
//
// A value is a number, an enum, a string, a std::vector, array, map, pair, optional or complex of values, or
// a struct of up to 16 values that has no constructor, base or C array. A class takes part by listing its
// members:
//
//   auto fields() { return std::tie(links_, paths_); }
//
// A value that is to travel in a smaller form has `Form stored() const` and `static T restored(const Form&)`.
#pragma once

#include <array>
#include <complex>
#include <exception>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace tg::detail {

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <typename T>
concept Complex = std::is_same_v<T, std::complex<typename T::value_type>>;
template <typename T>
concept HasStoredForm = requires(const T value) { T::restored(value.stored()); };
template <typename T>
concept Addable = requires(T total, const T more) { total += more; };
template <typename T>
concept TupleLike = requires { std::tuple_size<T>::value; };  // NOLINT(modernize-type-traits)
template <typename T>
concept Array = std::ranges::range<T> && TupleLike<T>;
template <typename T>
concept Optional = requires(T value) {
  value.has_value();
  value.emplace();
};

struct AnyField {
  template <typename T>
  [[noreturn]] operator T() const {
    std::terminate();
  }
};

// A struct has as many fields as its braces can take values.
template <typename Struct, typename... Fields>
consteval std::size_t field_count() {
  if constexpr (requires { Struct{Fields()..., AnyField()}; }) {
    return field_count<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

// Gives a tuple of references.
template <typename Struct>
auto fields_of(Struct& value) {
  if constexpr (requires { value.fields(); }) {
    return value.fields();
  } else if constexpr (TupleLike<Struct>) {
    return std::apply([](auto&... fields) { return std::tie(fields...); }, value);
  } else {
    static_assert(std::is_aggregate_v<Struct>, "the kit cannot see into this type: give it `fields`");
    constexpr std::size_t count = field_count<Struct>();
    static_assert(count <= 16, "a struct has too many fields: group some in a struct of their own");
    // clang-format off
#define TG_TIE(wanted, ...) if constexpr (count == (wanted)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
    if constexpr (count == 0) return std::tie();
    TG_TIE(1, a)
    TG_TIE(2, a, b)
    TG_TIE(3, a, b, c)
    TG_TIE(4, a, b, c, d)
    TG_TIE(5, a, b, c, d, e)
    TG_TIE(6, a, b, c, d, e, f)
    TG_TIE(7, a, b, c, d, e, f, g)
    TG_TIE(8, a, b, c, d, e, f, g, h)
    TG_TIE(9, a, b, c, d, e, f, g, h, i)
    TG_TIE(10, a, b, c, d, e, f, g, h, i, j)
    TG_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
    TG_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
    TG_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    TG_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    TG_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    TG_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef TG_TIE
    // clang-format on
  }
}

template <typename Struct>
using FieldsOf = decltype(fields_of(std::declval<Struct&>()));

// Calls `visit(field, place)` for each, with `place` from 0.
template <typename Struct>
void for_each_field(Struct& value, const auto& visit) {
  std::apply(
      [&](auto&... fields) {
        [[maybe_unused]] std::size_t place = 0;
        (visit(fields, place++), ...);
      },
      fields_of(value));
}

// The numbers that a type is made of.
struct Numbers {
  std::size_t bytes = 0;  // Those of a vector's or an optional's values are left out.
  bool has_floats = false;
  bool has_doubles = false;
  bool has_others = false;

  constexpr Numbers operator+(const Numbers& more) const {
    return {bytes + more.bytes, has_floats || more.has_floats, has_doubles || more.has_doubles,
            has_others || more.has_others};
  }
};

template <typename T>
consteval Numbers numbers_of() {
  if constexpr (Scalar<T>) {
    return {sizeof(T), std::is_same_v<T, float>, std::is_same_v<T, double>, !std::is_floating_point_v<T>};
  } else if constexpr (HasStoredForm<T>) {
    return numbers_of<decltype(std::declval<T>().stored())>();
  } else if constexpr (Complex<T> || Optional<T> || std::ranges::range<T>) {
    Numbers numbers = numbers_of<typename T::value_type>();
    if constexpr (Array<T>) {
      numbers.bytes *= std::tuple_size_v<T>;
    } else {
      numbers.bytes *= Complex<T> ? 2 : 0;
    }
    return numbers;
  } else {
    return []<typename... Fields>(std::type_identity<std::tuple<Fields&...>>) consteval {
      return (Numbers() + ... + numbers_of<std::remove_const_t<Fields>>());
    }(std::type_identity<FieldsOf<T>>());
  }
}

// Such a value is nothing but numbers, without gaps between them, so it can be copied as bytes.
template <typename T>
concept Dense = std::is_trivially_copyable_v<T> && numbers_of<T>().bytes == sizeof(T);

// A type's name with its namespaces, as in "md.Count". GCC and Clang give the same, on any system.
inline std::string name_in(std::string_view signature) {
  std::string name(signature.substr(signature.find("T = ") + 4));
  name.erase(std::min(name.find_first_of(";]"), name.size()));
  for (const std::string_view part : {"{anonymous}::", "(anonymous namespace)::", "traygrid::"}) {
    for (auto at = name.find(part); at != std::string::npos; at = name.find(part))
      name.erase(at, part.size());
  }
  for (auto at = name.find("::"); at != std::string::npos; at = name.find("::")) name.replace(at, 2, ".");
  std::erase_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; });
  return name;
}

template <typename T>
std::string name_of() {
  static const std::string name = name_in(__PRETTY_FUNCTION__);
  return name;
}

}  // namespace tg::detail

namespace tg {

// Adds number to number. A type with `+=` adds in its own way, and an empty vector counts as zeros.
template <typename T>
void add(T& total, const T& more) {
  if constexpr (detail::Addable<T>) {
    total += more;
  } else if constexpr (std::ranges::range<T>) {
    if (total.empty())
      total = more;
    else if (total.size() == more.size())
      for (std::size_t i = 0; i < more.size(); ++i) add(total[i], more[i]);
    else if (!more.empty())
      throw std::length_error("two packs gave sums of different lengths");
  } else {
    const auto addends = detail::fields_of(const_cast<T&>(more));
    std::apply(
        [&](auto&... sums) { std::apply([&](const auto&... each) { (add(sums, each), ...); }, addends); },
        detail::fields_of(total));
  }
}

}  // namespace tg
