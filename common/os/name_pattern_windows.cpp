#include <optional>
#include <tuple>

#include "common/os/api_windows.hpp"
#include "common/os/name_pattern.hpp"

namespace traygrid {
namespace {

std::wstring in_capitals(const std::string& text) {
  std::wstring letters = widen(text);
  const auto size = static_cast<int>(letters.size());
  ::LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, letters.data(), size, letters.data(), size);
  return letters;
}

// `set` is what stands between brackets, such as "!a-z_".
bool is_in_set(wchar_t letter, std::wstring_view set) {
  const bool inverse = set.starts_with('!') || set.starts_with('^');
  for (set.remove_prefix(inverse ? 1 : 0); !set.empty();) {
    const std::size_t length = set.size() >= 3 && set[1] == '-' ? 3 : 1;
    if (set.front() <= letter && letter <= set[length - 1]) return !inverse;
    set.remove_prefix(length);
  }
  return inverse;
}

// How much of the pattern's start stands for this one letter; 0 if it does not.
std::size_t match_letter(std::wstring_view pattern, wchar_t letter) {
  if (pattern.empty()) return 0;
  const std::size_t end = pattern.front() == '[' ? pattern.find(']', 2) : std::wstring_view::npos;
  if (end != std::wstring_view::npos) return is_in_set(letter, pattern.substr(1, end - 1)) ? end + 1 : 0;
  return pattern.front() == '?' || pattern.front() == letter ? 1 : 0;
}

// On a mismatch, the last star takes one more letter.
bool matches(std::wstring_view pattern, std::wstring_view name) {
  std::optional<std::pair<std::wstring_view, std::wstring_view>> after_star;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = {pattern, name};
    } else if (const std::size_t length = match_letter(pattern, name.front())) {
      pattern.remove_prefix(length);
      name.remove_prefix(1);
    } else if (after_star) {
      after_star->second.remove_prefix(1);
      std::tie(pattern, name) = *after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::wstring_view::npos;
}

}  // namespace

// Whatever their case, as Windows has it.
bool name_matches(const std::string& pattern, const std::string& name) {
  return (!name.starts_with('.') || pattern.starts_with('.')) &&
         matches(in_capitals(pattern), in_capitals(name));
}

}  // namespace traygrid
