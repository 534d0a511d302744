#include "common/text/input_paths.hpp"

#include <algorithm>
#include <filesystem>

namespace traygrid {
namespace {

// What parts words in options, lists and the lines of a shell.
constexpr std::string_view word_ends = " \t\n=,:;'\"`<>()|&@";

bool ends_word(char letter) { return word_ends.find(letter) != std::string_view::npos; }

bool has_drive(std::string_view path) {
  return path.size() > 2 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 && path[1] == ':' &&
         (path[2] == '\\' || path[2] == '/');
}

std::string_view without_last_slashes(std::string_view path) {
  return path.substr(0, path.find_last_not_of("/\\") + 1);
}

}  // namespace

std::optional<std::string> new_name_of_input(std::string_view path) {
  std::string text(without_last_slashes(path));
  if (has_drive(text)) text.erase(0, 2);
  if (text.starts_with('\\') || text.starts_with("..\\")) std::ranges::replace(text, '\\', '/');
  if (!text.starts_with('/') && ('/' + text + '/').find("/../") == std::string::npos) return std::nullopt;
  std::string name(without_last_slashes(std::filesystem::path(text).lexically_normal().generic_string()));
  if (name.starts_with('/') || name.starts_with("../")) name.erase(0, name.rfind('/') + 1);
  return name.empty() || name == ".." ? std::nullopt : std::optional(name);
}

void InputPaths::add(const std::string& path) {
  const auto name = new_name_of_input(path);
  if (!name) return;
  lengths_.insert(names_.emplace(without_last_slashes(path), *name).first->first.size());
}

std::string InputPaths::renamed_value(const std::string& value) const {
  const std::string_view path = without_last_slashes(value);
  const auto known = names_.find(path);
  if (known == names_.end()) return value;
  return spelling_of(known->second).value_or(std::string(path)) + value.substr(path.size());
}

std::string InputPaths::renamed_words(std::string_view text) const {
  if (names_.empty()) return std::string(text);
  std::string renamed;
  for (bool starts_word = true; !text.empty();) {
    const std::optional<Word> word = starts_word ? input_at_start_of(text) : std::nullopt;
    const std::size_t length = word ? word->length : 1;
    renamed += word ? word->name : text.substr(0, 1);
    starts_word = ends_word(text[length - 1]);
    text.remove_prefix(length);
  }
  return renamed;
}

std::optional<InputPaths::Word> InputPaths::input_at_start_of(std::string_view text) const {
  for (auto length = lengths_.lower_bound(text.size()); length != lengths_.end(); ++length) {
    const auto known = names_.find(text.substr(0, *length));
    if (known == names_.end()) continue;
    const std::string_view after = text.substr(*length);
    const std::string_view rest = after.substr(0, after.find_first_of(word_ends));
    if (!rest.empty() && !rest.starts_with('/')) continue;
    // A name may have spaces, and a shell may be about to expand a pattern.
    const std::string_view folder = rest.substr(0, rest.rfind('/', rest.find_first_of("*?[$")));
    const bool is_pattern = rest.find_first_of("*?[$") != std::string_view::npos;
    for (const std::string_view within : {is_pattern ? folder : rest, after}) {
      if (const auto name = spelling_of(known->second + std::string(within)))
        return Word{*length + within.size(), *name};
    }
  }
  return std::nullopt;
}

// Without "./", a program would be looked for on PATH, and a name with a dash taken for an option.
std::optional<std::string> InputPaths::spelling_of(const std::string& name) const {
  const Entry entry = look_(name);
  if (entry == Entry::absent) return std::nullopt;
  const bool needs_folder =
      name.starts_with('-') || (entry == Entry::program && name.find('/') == std::string::npos);
  return needs_folder ? "./" + name : name;
}

}  // namespace traygrid
