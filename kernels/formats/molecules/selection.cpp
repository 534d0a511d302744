// either = both {"or" both};  both = one {["and"] one};
// one = "not" one | "within" distance "of" either | "same" keyword "as" either | comparison | "(" either ")"
//     | keyword {value}
#include "kernels/formats/molecules/selection.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/selection_keywords.hpp"
#include "kernels/formats/molecules/selection_terms.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

constexpr std::size_t most_bytes = 50'000;
constexpr int most_depth = 50;
constexpr std::size_t most_names_shown = 12;

constexpr std::string_view or_words = "or OR ||";
constexpr std::string_view and_words = "and AND &&";
constexpr std::string_view not_words = "not NOT !";
constexpr std::string_view near_words = "within exwithin pbwithin";
// These mean something in VMD or MDAnalysis, and must not be taken for names.
constexpr std::string_view foreign_words =
    "xor around byres bonded prop sphzone sphlayer cyzone point global withinbonds nearest numbonds sequence "
    "structure helix sheet coil lipid lipids hetero solvent acidic basic polar hydrophobic aromatic charged "
    "radius";

bool is_operator(std::string_view token) {
  return std::ranges::any_of(std::array{or_words, and_words, not_words, near_words, std::string_view("same")},
                             [&](std::string_view words) { return is_among(token, words); });
}

// A quote within a word is a letter, as in C5'.
std::size_t token_size(std::string_view text) {
  if (text[0] == '(' || text[0] == ')') return 1;
  if (text[0] == '"' || text[0] == '\'') {
    const std::size_t close = text.find(text[0], 1);
    if (close == std::string_view::npos) throw bad_input("a quote is not closed");
    return close + 1;
  }
  for (const std::string_view sign : {"=~", "==", "!=", "<=", ">=", "&&", "||", "=", "<", ">", "!"}) {
    if (text.starts_with(sign)) return sign.size();
  }
  const std::string_view word = take_word(text);
  return std::min({word.find_first_of("()<>=!"), word.find("&&"), word.find("||"), word.size()});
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
  Parser(const Scene& scene, Tokens tokens) : scene_(scene), rest_(tokens) {}

  Mask whole() {
    Mask mask = either(0);
    if (!rest_.empty()) throw bad_input("a ')' has no '(' before it");
    return mask;
  }

 private:
  bool is_next(std::string_view spellings) const { return !rest_.empty() && is_among(rest_[0], spellings); }

  bool take(std::string_view spellings) {
    if (!is_next(spellings)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  Tokens take_up_to(Tokens::iterator end) { return {std::exchange(rest_, {end, rest_.end()}).begin(), end}; }

  Mask either(int depth) {
    Mask mask = both(depth);
    while (take(or_words)) std::ranges::transform(mask, both(depth), mask.begin(), std::logical_or());
    return mask;
  }

  Mask both(int depth) {
    Mask mask = one(depth);
    while (take(and_words) || (!rest_.empty() && !is_next(or_words) && !is_next(")")))
      std::ranges::transform(mask, one(depth), mask.begin(), std::logical_and());
    return mask;
  }

  Mask one(int depth) {
    if (depth > most_depth) throw bad_input("it is nested more than {} deep", most_depth);
    if (rest_.empty()) throw bad_input("it ends too early; a whole one is 'protein and name CA'");
    if (take(not_words)) {
      Mask mask = one(depth + 1);
      std::ranges::transform(mask, mask.begin(), std::logical_not());
      return mask;
    }
    if (is_next(near_words)) return near(depth);
    if (take("same")) return same(depth);
    if (type_of_keyword(rest_[0]) == KeywordType::members) return term();
    if (const auto end = end_of_comparison()) return match_comparison(scene_, take_up_to(*end));
    if (!take("(")) return term();
    Mask mask = either(depth + 1);
    if (!take(")")) throw bad_input("a '(' is not closed");
    return mask;
  }

  Mask near(int depth) {
    const std::string_view word = rest_[0];
    const double distance = rest_.size() > 2 && rest_[2] == "of" ? parse<double>(rest_[1]).value_or(-1) : -1;
    if (!std::isfinite(distance) || distance < 0)
      throw bad_input("'{0}' takes a distance in Å, as in '{0} 5 of protein'", word);
    rest_ = rest_.subspan(3);
    const Mask chosen = either(depth + 1);
    Mask mask = match_near(scene_, distance, chosen, word == "pbwithin" ? scene_.cell : std::nullopt);
    if (word == "exwithin") std::ranges::transform(mask, chosen, mask.begin(), std::greater());
    return mask;
  }

  Mask same(int depth) {
    if (rest_.size() < 2 || rest_[1] != "as")
      throw bad_input("'same' is used as in 'same residue as name FE'");
    const std::string_view keyword = take_up_to(rest_.begin() + 2)[0];
    return match_same(scene_, keyword, either(depth + 1));
  }

  // Where the comparison ends, if one comes next. Brackets within it belong to its arithmetic.
  std::optional<Tokens::iterator> end_of_comparison() const {
    bool has_sign = false;
    auto token = rest_.begin();
    for (int depth = 0; token != rest_.end(); ++token) {
      if (*token == "(") ++depth;
      if (*token == ")" && --depth < 0) break;
      if (depth > 0) continue;
      if (is_operator(*token)) break;
      has_sign |= is_comparison_sign(*token);
    }
    return has_sign ? std::optional(token) : std::nullopt;
  }

  // A keyword ends the values, unless it is the first of them, as in "chain x".
  Mask term() {
    const std::string_view keyword = take_up_to(rest_.begin() + 1)[0];
    if (type_of_keyword(keyword) == KeywordType::members) return match_term(scene_, keyword, {});
    const auto end = std::ranges::find_if(rest_, [&](const std::string_view& token) {
      return is_among(token, "( )") || is_operator(token) || is_among(token, foreign_words) ||
             (&token != rest_.data() && type_of_keyword(token) != KeywordType::none);
    });
    return match_term(scene_, keyword, take_up_to(end));
  }

  const Scene& scene_;
  Tokens rest_;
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

}  // namespace

std::span<const Position> Scene::need_positions() const {
  if (positions.empty()) throw bad_input("{} holds no positions: give a trajectory with it", structure.name);
  return positions;
}

Mask match_atoms(const Scene& scene, std::string_view text) try {
  if (text.size() > most_bytes) throw bad_input("it is longer than {} letters: use ranges", most_bytes);
  const std::vector<std::string_view> tokens = split_tokens(text);
  return Parser(scene, tokens).whole();
} catch (const Error& error) {
  throw bad_input("in the selection '{}': {}", excerpt(text), error.what());
}

// A coordinate may be part of a token, as in "sqr(x-5)".
bool depends_on_positions(std::string_view text) {
  std::string words(text);
  std::ranges::replace_if(
      words, [](char letter) { return !is_letter(letter); }, ' ');
  return std::ranges::any_of(split_words(words), [](std::string_view word) {
    return is_among(word, near_words) || is_among(word, "x y z");
  });
}

Selection indices_of(const Mask& mask) {
  Selection selection;
  for (int atom = 0; atom < std::ssize(mask); ++atom) {
    if (mask[atom]) selection.push_back(atom);
  }
  return selection;
}

Selection atoms_where(const Structure& structure, bool (*is_wanted)(const Atom&)) {
  Mask mask(structure.atoms.size());
  std::ranges::transform(structure.atoms, mask.begin(), is_wanted);
  return indices_of(mask);
}

Selection select_atoms(const Scene& scene, std::string_view text) {
  const Structure& structure = scene.structure;
  Selection selection = indices_of(match_atoms(scene, text));
  if (selection.empty()) {
    throw bad_input("the selection '{}' matches no atom of {}; {}", excerpt(text), structure.name,
                    first_names(structure));
  }
  return selection;
}

}  // namespace traygrid::md
