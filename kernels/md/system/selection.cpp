// either = both {"or" both};  both = one {"and" one};  one = "not" one | "(" either ")" | keyword {value}
#include "kernels/md/system/selection.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/md/system/selection_terms.hpp"
#include "kernels/md/system/words.hpp"

namespace traygrid::md {
namespace {

constexpr std::size_t most_bytes = 50'000;
constexpr int most_depth = 50;
constexpr std::size_t most_names_shown = 12;

// A quote within a word is a letter, as in C5'.
std::size_t token_size(std::string_view text) {
  if (text[0] == '(' || text[0] == ')') return 1;
  if (text[0] == '"' || text[0] == '\'') {
    const std::size_t close = text.find(text[0], 1);
    if (close == std::string_view::npos) throw bad_input("a quote is not closed");
    return close + 1;
  }
  if (const std::size_t signs = text.find_first_not_of("<>="); signs > 0) return std::min(signs, text.size());
  const std::string_view word = take_word(text);
  return std::min(word.find_first_of("()<>="), word.size());
}

std::vector<std::string_view> split_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (std::string_view rest = text; !take_word(rest).empty(); rest = text) {
    while (is_blank(text.front())) text.remove_prefix(1);
    tokens.push_back(text.substr(0, token_size(text)));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

class Parser {
 public:
  Parser(const Structure& structure, std::span<const std::string_view> tokens)
      : structure_(structure), rest_(tokens) {}

  Mask whole() {
    Mask mask = either(0);
    if (rest_.empty()) return mask;
    if (rest_[0] == ")") throw bad_input("a ')' has no '(' before it");
    throw bad_input("'and' or 'or' is missing before '{}'", excerpt(rest_[0]));
  }

 private:
  bool take(std::string_view spellings) {
    if (rest_.empty() || !is_among(rest_[0], spellings)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  Mask either(int depth) {
    Mask mask = both(depth);
    while (take("or OR ||")) std::ranges::transform(mask, both(depth), mask.begin(), std::logical_or());
    return mask;
  }

  Mask both(int depth) {
    Mask mask = one(depth);
    while (take("and AND &&")) std::ranges::transform(mask, one(depth), mask.begin(), std::logical_and());
    return mask;
  }

  Mask one(int depth) {
    if (depth > most_depth) throw bad_input("it is nested more than {} deep", most_depth);
    if (take("not NOT !")) {
      Mask mask = one(depth + 1);
      std::ranges::transform(mask, mask.begin(), std::logical_not());
      return mask;
    }
    if (!take("(")) return term();
    Mask mask = either(depth + 1);
    if (!take(")")) throw bad_input("a '(' is not closed, or an 'and' or 'or' within it is missing");
    return mask;
  }

  Mask term() {
    if (rest_.empty()) throw bad_input("it ends too early; a whole one is 'protein and name CA'");
    const auto end = std::find_if(rest_.begin() + 1, rest_.end(), [](std::string_view token) {
      return is_among(token, "( ) and AND && or OR || not NOT !") || is_keyword(token);
    });
    const auto words = std::exchange(rest_, {end, rest_.end()});
    return match_term(structure_, words[0], {words.begin() + 1, end});
  }

  const Structure& structure_;
  std::span<const std::string_view> rest_;
};

std::string first_names(const Structure& structure) {
  if (!structure.has_names) return fmt::format("it has {}", structure.atoms.size());
  std::string names;
  std::size_t count = 0;
  for (const Atom& atom : structure.atoms) {
    if (is_among(atom.name, names)) continue;
    if (++count > most_names_shown) return "its atoms' names include" + names;
    names += " " + excerpt(atom.name);
  }
  return "its atoms are named" + names;
}

Mask match(const Structure& structure, std::string_view text) try {
  if (text.size() > most_bytes) throw bad_input("it is longer than {} letters: use ranges", most_bytes);
  const std::vector<std::string_view> tokens = split_tokens(text);
  return Parser(structure, tokens).whole();
} catch (const Error& error) {
  throw bad_input("in the selection '{}': {}", excerpt(text), error.what());
}

}  // namespace

Selection select_atoms(const Structure& structure, std::string_view text) {
  const Mask mask = match(structure, text);
  Selection selection;
  for (int atom = 0; atom < std::ssize(mask); ++atom) {
    if (mask[atom]) selection.push_back(atom);
  }
  if (selection.empty()) {
    throw bad_input("the selection '{}' matches no atom of {}; {}", excerpt(text), structure.name,
                    first_names(structure));
  }
  return selection;
}

}  // namespace traygrid::md
