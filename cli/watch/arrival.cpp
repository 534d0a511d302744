#include "cli/watch/arrival.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <utility>

#include "common/base/text.hpp"
#include "common/text/placeholders.hpp"

namespace traygrid::cli::watching {
namespace {

namespace fs = std::filesystem;

// The place among `file_columns` of the placeholder with which `text` begins.
std::optional<std::size_t> leading_column(std::string_view text) {
  for (std::size_t place = 0; place < file_columns.size(); ++place) {
    const std::string placeholder = '{' + file_columns[place] + '}';
    if (lower_case(text.substr(0, placeholder.size())) == placeholder) return place;
  }
  return std::nullopt;
}

bool means_nothing_to_a_shell(std::string_view value) {
  return std::ranges::all_of(value, [](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 ||
           std::string_view("._-+/").find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

// Follows a script letter by letter, to know which quotes are open. A mistake here can split a value into
// words, but never has it run, for a shell does not read what a variable expands to as code.
class OpenQuotes {
 public:
  void pass(char letter) {
    const char open = open_.back();
    const bool follows_dollar = std::exchange(last_, letter) == '$';
    if (std::exchange(is_escaped_, false)) return;
    if (letter == open) return open_.pop_back();
    if (open == '\'') return;
    if (letter == '\\') is_escaped_ = true;
    if (letter == '"' || (letter == '\'' && open != '"')) open_ += letter;
    if (letter == '(' && (open != '"' || follows_dollar)) open_ += ')';
  }

  std::string as_one_word(const std::string& variable) const {
    if (open_.back() == '"') return variable;
    return open_.back() == '\'' ? "'\"" + variable + "\"'" : '"' + variable + '"';
  }

 private:
  std::string open_{'\0'};  // What would close each. No argument holds a zero byte, so the first stays.
  char last_ = ' ';
  bool is_escaped_ = false;
};

std::string shielded(std::string_view script, const std::vector<std::string>& values) {
  std::string text;
  OpenQuotes quotes;
  while (!script.empty()) {
    const auto place = leading_column(script);
    const std::string_view taken = script.substr(0, place ? script.find('}') + 1 : 1);
    if (place && text.ends_with('$')) {
      text += fmt::format("{}:-}}", taken.substr(0, taken.size() - 1));
    } else if (place && !means_nothing_to_a_shell(values[*place])) {
      text += quotes.as_one_word(fmt::format("${{TRAYGRID_COLUMN_{}}}", file_columns[*place]));
    } else {
      text += taken;
    }
    quotes.pass(taken.front());
    script.remove_prefix(taken.size());
  }
  return text;
}

}  // namespace

// Without "./", a program would take a name that begins with a dash for an option.
std::vector<std::string> Arrival::values() const {
  const std::string last = fs::path(name).filename().string();
  return {last.starts_with('-') ? "./" + last : last, last, fs::path(name).stem().string(), name};
}

std::string Arrival::filled(const std::string& text) const {
  return fill_placeholders(text, {1, file_columns, values()});
}

fs::path Arrival::start_of(const std::string& typed_path) const {
  const auto place = leading_column(typed_path);
  if (!place) return {};
  return file_columns[*place] == "path" ? folder : path().parent_path();
}

bool names_arrival(const std::string& text) {
  for (auto brace = text.find('{'); brace != std::string::npos; brace = text.find('{', brace + 1)) {
    if (leading_column(std::string_view(text).substr(brace)) && (brace == 0 || text[brace - 1] != '$'))
      return true;
  }
  return false;
}

void shield_script(std::vector<std::string>& argv, const Arrival& arrival) {
  constexpr std::array<std::string_view, 5> shells{"sh", "bash", "dash", "ksh", "zsh"};
  const auto is_shell = [&](const std::string& word) {
    return std::ranges::count(shells, word.substr(word.rfind('/') + 1)) > 0;
  };
  const auto takes_script = [](const std::string& word) {
    return word.starts_with('-') && !word.starts_with("--") && word.find('c') != std::string::npos;
  };
  const auto option = std::find_if(std::ranges::find_if(argv, is_shell), argv.end(), takes_script);
  if (argv.end() - option >= 2) option[1] = shielded(option[1], arrival.values());
}

}  // namespace traygrid::cli::watching
