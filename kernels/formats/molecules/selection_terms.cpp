#include "kernels/formats/molecules/selection_terms.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <regex>
#include <tuple>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/formats/molecules/selection_arithmetic.hpp"
#include "kernels/formats/molecules/selection_keywords.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

using Text = std::string_view;
using TextTest = std::function<bool(Text)>;

constexpr Text number_signs = "< <= > >= = == !=";
constexpr Text text_signs = "lt le gt ge eq ne =~";
constexpr std::size_t longest_expression = 200;  // Matching one takes stack in proportion to both lengths.

// * stands for any letters, and ? for one.
bool fits(Text text, Text pattern) {
  std::optional<std::pair<Text, Text>> after_star;
  while (!text.empty()) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = {text, pattern};
    } else if (pattern.starts_with('?') || pattern.starts_with(text[0])) {
      text.remove_prefix(1);
      pattern.remove_prefix(1);
    } else if (after_star) {
      after_star->first.remove_prefix(1);
      std::tie(text, pattern) = *after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == Text::npos;
}

bool is_quoted(Text value) { return value.starts_with('"') || value.starts_with('\''); }

Text unquoted(Text value, Text keyword) {
  if (is_quoted(value)) value = trim(value.substr(1, value.size() - 2));
  const int element = keyword == "element" ? find_element(value) : 0;
  return element == 0 ? value : element_symbol(element);
}

// A name such as Na+ also matches itself.
TextTest read_expression(Text pattern) try {
  if (pattern.size() > longest_expression)
    throw bad_input("a regular expression may have at most {} letters", longest_expression);
  return [pattern, expression = std::regex(pattern.begin(), pattern.end())](Text text) {
    return text == pattern ||
           (text.size() <= longest_expression && std::regex_match(text.begin(), text.end(), expression));
  };
} catch (const std::regex_error&) {
  throw bad_input("\"{}\" is no regular expression: single quotes take a name as it is", excerpt(pattern));
}

TextTest read_pattern(Text value, Text keyword) {
  const Text pattern = unquoted(value, keyword);
  if (value.starts_with('"')) return read_expression(pattern);
  if (is_quoted(value)) return [pattern](Text text) { return text == pattern; };
  if (value.find_first_of("[|&$") != Text::npos)
    throw bad_input("a regular expression such as {} needs double quotes around it", excerpt(value));
  if (value.find(',') != Text::npos)
    throw bad_input("blanks part the values, not commas as in '{}'", excerpt(value));
  return [pattern](Text text) { return fits(text, pattern); };
}

// Both ends as numbers, if they are such, and otherwise in the alphabet's order.
TextTest read_text_range(Text first, Text last) {
  const auto least = parse<double>(first);
  const auto most = parse<double>(last);
  return [=](Text text) {
    if (!least || !most) return first <= text && text <= last;
    const auto number = parse<double>(text);
    return number && least <= number && number <= most;
  };
}

// Takes "5", "1-10", "1:10" or "1 to 10" off `values`, and gives both ends.
std::array<Text, 2> take_range(Tokens& values) {
  const bool has_three = values.size() >= 3 && is_among(values[1], "to - :");
  const Tokens words = std::exchange(values, values.subspan(has_three ? 3 : 1));
  if (has_three) return {words[0], words[2]};
  const std::size_t dash = parse<double>(words[0]) ? Text::npos : words[0].find_first_of("-:", 1);
  if (dash == Text::npos) return {words[0], words[0]};
  return {words[0].substr(0, dash), words[0].substr(dash + 1)};
}

TextTest take_text_test(Tokens& values, Text keyword) {
  const Tokens before = values;
  const auto [first, last] = take_range(values);
  const bool is_range =
      before.size() - values.size() == 3 || (first != last && parse<int>(first) && parse<int>(last));
  if (is_range) return read_text_range(unquoted(first, keyword), unquoted(last, keyword));
  if (is_among(first, "to of as - :")) throw bad_input("'{}' lacks a value on one side", first);
  return read_pattern(before[0], keyword);
}

// Each different text is tested once.
Mask match_texts(const Scene& scene, Text keyword, std::span<const TextTest> tests) {
  std::map<Text, bool> verdicts;
  Mask mask;
  for (const Text text : texts_of(scene, keyword)) {
    const auto [verdict, is_new] = verdicts.try_emplace(text);
    if (is_new)
      verdict->second = std::ranges::any_of(tests, [&](const TextTest& test) { return test(text); });
    mask.push_back(verdict->second);
  }
  return mask;
}

// A number, and for a residue its insertion code.
using Bound = std::pair<double, char>;

Bound read_bound(Text word, bool is_residue, char usual_code) {
  word = unquoted(word, "");
  const bool has_code = is_residue && !word.empty() && is_letter(word.back());
  const auto number = parse<double>(word.substr(0, word.size() - (has_code ? 1 : 0)));
  if (number && std::isfinite(*number)) return {*number, has_code ? word.back() : usual_code};
  throw bad_input("'{}' stands where a number belongs, or a range such as 1-10", excerpt(word));
}

Mask match_numbers(const Scene& scene, Text keyword, Tokens values) {
  const std::vector<double> numbers = numbers_of(scene, keyword);
  const bool is_residue = is_among(keyword, "resid resnum");
  Mask mask(numbers.size());
  while (!values.empty()) {
    const auto [first, last] = take_range(values);
    const Bound least = read_bound(first, is_residue, ' ');
    const Bound most = read_bound(last, is_residue, '~');
    for (std::size_t atom = 0; atom < mask.size(); ++atom) {
      const Bound value{numbers[atom], scene.structure.atoms[atom].insertion};
      mask[atom] |= static_cast<std::uint8_t>(least <= value && value <= most);
    }
  }
  return mask;
}

bool holds(const auto& left, Text sign, const auto& right) {
  if (sign == "<" || sign == "lt") return left < right;
  if (sign == "<=" || sign == "le") return left <= right;
  if (sign == ">" || sign == "gt") return left > right;
  if (sign == ">=" || sign == "ge") return left >= right;
  return (left == right) != (sign == "!=" || sign == "ne");
}

bool compares_texts(Tokens tokens) {
  if (tokens.size() != 3) return false;
  return is_among(tokens[1], text_signs) ||
         (is_among(tokens[1], "= == !=") && type_of_keyword(tokens[0]) == KeywordType::text);
}

Mask compare_texts(const Scene& scene, Text keyword, Text sign, Text value) {
  const Text other = unquoted(value, keyword);
  if (sign == "=~") return match_texts(scene, keyword, std::array{read_expression(other)});
  if (!is_quoted(value) && other.find_first_of("*?") != Text::npos)
    throw bad_input("'{}' takes no wildcards: write '{} {}', or that with 'not' before it", sign, keyword,
                    excerpt(value));
  return match_texts(scene, keyword,
                     std::array{TextTest([&](Text text) { return holds(text, sign, other); })});
}

template <typename Value>
Mask match_values_of(const std::vector<Value>& values, const Mask& chosen) {
  std::vector<Value> wanted = gather(values, indices_of(chosen));
  std::ranges::sort(wanted);
  Mask mask(values.size());
  std::ranges::transform(values, mask.begin(),
                         [&](const Value& value) { return std::ranges::binary_search(wanted, value); });
  return mask;
}

}  // namespace

Mask match_term(const Scene& scene, std::string_view keyword, Tokens values) {
  const KeywordType type = type_of_keyword(keyword);
  if (type == KeywordType::none || values.empty()) return members_of(scene, keyword);
  if (type == KeywordType::members)
    throw bad_input("'and' or 'or' must follow '{}', not '{}'", keyword, excerpt(values[0]));
  if (type == KeywordType::number) return match_numbers(scene, keyword, values);
  std::vector<TextTest> tests;
  while (!values.empty()) tests.push_back(take_text_test(values, keyword));
  return match_texts(scene, keyword, tests);
}

bool is_comparison_sign(std::string_view token) {
  return is_among(token, number_signs) || is_among(token, text_signs);
}

// "1 < x < 5" holds where both its comparisons do.
Mask match_comparison(const Scene& scene, Tokens tokens) {
  if (compares_texts(tokens)) return compare_texts(scene, tokens[0], tokens[1], tokens[2]);
  const auto take_side = [&] {
    const Tokens side(tokens.begin(), std::ranges::find_if(tokens, is_comparison_sign));
    if (side.empty()) throw bad_input("a comparison lacks one of its sides");
    tokens = tokens.subspan(side.size());
    return evaluate(scene, Text(side.front().begin(), side.back().end()));
  };
  Mask mask(scene.structure.atoms.size(), 1);
  for (std::vector<double> left = take_side(); !tokens.empty();) {
    const Text sign = std::exchange(tokens, tokens.subspan(1))[0];
    if (sign == "=~") throw bad_input("'=~' stands between a keyword and a regular expression");
    std::vector<double> right = take_side();
    for (std::size_t atom = 0; atom < mask.size(); ++atom)
      mask[atom] &= static_cast<std::uint8_t>(holds(left[atom], sign, right[atom]));
    left = std::move(right);
  }
  return mask;
}

Mask match_same(const Scene& scene, std::string_view keyword, const Mask& chosen) {
  if (type_of_keyword(keyword) == KeywordType::text) return match_values_of(texts_of(scene, keyword), chosen);
  const std::vector<double> numbers = numbers_of(scene, keyword);
  if (keyword == "residue" && numbers.back() == 0 && scene.structure.atoms[0].residue_name.empty())
    throw bad_input("{} has no residues: try 'same fragment as'", scene.structure.name);
  return match_values_of(numbers, chosen);
}

Mask match_near(const Scene& scene, double distance, const Mask& chosen, const std::optional<Cell>& cell) {
  const Lattice lattice(cell);
  const Neighbours neighbours(scene.need_positions(), indices_of(chosen), lattice, distance);
  Mask mask = chosen;
  for (std::size_t atom = 0; atom < mask.size(); ++atom)
    mask[atom] = mask[atom] || neighbours.has_near(lattice.wrapped(to_vector(scene.positions[atom])));
  return mask;
}

}  // namespace traygrid::md
