// An input whose path is absolute, or leads upwards, arrives in a pack's folder under its last part. A
// command that names it by that path must find it there.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace traygrid {

// The name under which an input arrives, if its path as it was typed, on any system, does not lead there.
std::optional<std::string> new_name_of_input(std::string_view path);

class InputPaths {
 public:
  enum class Entry { absent, plain, program };

  // `look` says what the pack's folder has under a name.
  explicit InputPaths(std::function<Entry(const std::string&)> look) : look_(std::move(look)) {}

  // An input's path as it was typed, with its placeholders filled.
  void add(const std::string& path);

  // The input's new name if `value` is all of its path, and otherwise `value`.
  std::string renamed_value(const std::string& value) const;
  // Replaces each path of an input, or of a file in one, that stands in `text` as a word of its own. Longer
  // words stay, and so do paths that lead to nothing in the pack's folder.
  std::string renamed_words(std::string_view text) const;

 private:
  struct Word {
    std::size_t length = 0;
    std::string name;
  };

  std::optional<Word> input_at_start_of(std::string_view text) const;
  std::optional<std::string> spelling_of(const std::string& name) const;

  std::function<Entry(const std::string&)> look_;
  std::map<std::string, std::string, std::less<>> names_;  // By path, without a slash at its end.
  std::set<std::size_t, std::greater<>> lengths_;          // Of those paths.
};

}  // namespace traygrid
