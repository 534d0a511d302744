#include "kernels/md/system/selection_terms.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <tuple>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/md/system/elements.hpp"
#include "kernels/md/system/residues.hpp"

namespace traygrid::md {
namespace {

using Values = std::span<const std::string_view>;

constexpr std::string_view main_chain = "N CA C O";
constexpr std::string_view on_main_chain =
    "H HN H1 H2 H3 HT1 HT2 HT3 HA HA1 HA2 HA3 OXT OT1 OT2 OC1 OC2 O1 O2";

bool is_protein(const Atom& atom) { return is_amino_acid(atom.residue_name); }

bool is_side_chain(const Atom& atom) {
  return !is_among(atom.name, main_chain) && !is_among(atom.name, on_main_chain) && is_protein(atom);
}

// Exactly one of the functions is set.
struct Keyword {
  std::string_view spellings;
  bool (*is_member)(const Atom&) = nullptr;
  std::string_view (*text)(const Atom&) = nullptr;
  double (*number)(const Atom&, int index) = nullptr;
  bool needs_names = true;
};

using Text = std::string_view;

const Keyword keywords[] = {
    {.spellings = "all", .is_member = [](const Atom&) { return true; }, .needs_names = false},
    {.spellings = "protein", .is_member = is_protein},
    {.spellings = "backbone",
     .is_member = [](const Atom& atom) { return is_among(atom.name, main_chain) && is_protein(atom); }},
    {.spellings = "sidechain", .is_member = is_side_chain},
    {.spellings = "nucleic", .is_member = [](const Atom& atom) { return is_nucleotide(atom.residue_name); }},
    {.spellings = "water waters", .is_member = [](const Atom& atom) { return is_water(atom.residue_name); }},
    {.spellings = "hydrogen", .is_member = [](const Atom& atom) { return atom.element == 1; }},
    {.spellings = "noh heavy", .is_member = [](const Atom& atom) { return atom.element > 1; }},
    {.spellings = "name", .text = [](const Atom& atom) -> Text { return atom.name; }},
    {.spellings = "resname", .text = [](const Atom& atom) -> Text { return atom.residue_name; }},
    {.spellings = "chain chainID chainid", .text = [](const Atom& atom) -> Text { return atom.chain; }},
    {.spellings = "segid segname",
     .text = [](const Atom& atom) -> Text { return atom.segment.empty() ? atom.chain : atom.segment; }},
    {.spellings = "element", .text = [](const Atom& atom) { return element_symbol(atom.element); }},
    {.spellings = "type",
     .text =
         [](const Atom& atom) { return atom.type.empty() ? element_symbol(atom.element) : Text(atom.type); }},
    {.spellings = "altloc altLoc", .text = [](const Atom& atom) { return Text(&atom.alternative, 1); }},
    {.spellings = "resid resnum",
     .number = [](const Atom& atom, int) -> double { return atom.residue_number; }},
    {.spellings = "mass", .number = [](const Atom& atom, int) { return atom.mass; }},
    {.spellings = "charge", .number = [](const Atom& atom, int) { return atom.charge; }},
    {.spellings = "index",
     .number = [](const Atom&, int index) -> double { return index; },
     .needs_names = false},
    {.spellings = "serial bynum",
     .number = [](const Atom&, int index) { return index + 1.0; },
     .needs_names = false},
};

const Keyword* find_keyword(std::string_view word) {
  for (const Keyword& keyword : keywords) {
    if (is_among(word, keyword.spellings)) return &keyword;
  }
  return nullptr;
}

// * stands for any letters, and ? for one.
bool fits(std::string_view text, std::string_view pattern) {
  std::optional<std::pair<std::string_view, std::string_view>> after_star;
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
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

// Between quotes, VMD's users write .* and . for the wildcards.
std::string read_pattern(std::string_view value, std::string_view keyword) {
  if (value.find_first_of("[|") != std::string_view::npos)
    throw bad_input("the only wildcards are * and ?, so list what {} stands for", excerpt(value));
  const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
  if (!is_quoted && value.find(',') != std::string_view::npos)
    throw bad_input("blanks part the values, not commas as in '{}'", excerpt(value));
  std::string pattern(is_quoted ? value.substr(1, value.size() - 2) : value);
  if (value.starts_with('"')) pattern = replace_all(replace_all(pattern, ".*", "*"), ".", "?");
  const int element = keyword == "element" ? find_element(pattern) : 0;
  return element == 0 ? pattern : std::string(element_symbol(element));
}

struct Interval {
  double least;
  double most;
};

double read_bound(std::string_view word) {
  if (const auto number = parse<double>(word); number && std::isfinite(*number)) return *number;
  throw bad_input("'{}' stands where a number belongs, or a range such as 1-10", excerpt(word));
}

Interval read_comparison(std::string_view sign, double bound) {
  constexpr double far = std::numeric_limits<double>::infinity();
  if (sign[0] == '<') return {-far, sign == "<" ? std::nextafter(bound, -far) : bound};
  if (sign[0] == '>') return {sign == ">" ? std::nextafter(bound, far) : bound, far};
  return {bound, bound};
}

// Takes "5", "1-10", "1:10", "1 to 10" or "< 10" off `values`.
Interval take_interval(Values& values) {
  const auto take = [&](std::size_t count) { return std::exchange(values, values.subspan(count)); };
  if (values.size() >= 2 && is_among(values[0], "< <= > >= = ==")) {
    const Values words = take(2);
    return read_comparison(words[0], read_bound(words[1]));
  }
  if (values.size() >= 3 && is_among(values[1], "to - :")) {
    const Values words = take(3);
    return {read_bound(words[0]), read_bound(words[2])};
  }
  const std::string_view word = take(1)[0];
  const std::size_t dash = word.find_first_of("-:", 1);
  if (dash == std::string_view::npos) return {read_bound(word), read_bound(word)};
  return {read_bound(word.substr(0, dash)), read_bound(word.substr(dash + 1))};
}

std::function<bool(const Atom&, int)> make_test(const Keyword& keyword, std::string_view word,
                                                Values values) {
  if (keyword.is_member != nullptr) {
    if (!values.empty())
      throw bad_input("'and' or 'or' must follow '{}', not '{}'", word, excerpt(values[0]));
    return [&keyword](const Atom& atom, int) { return keyword.is_member(atom); };
  }
  if (values.empty()) throw bad_input("'{}' needs a value after it", word);
  if (keyword.text != nullptr) {
    std::vector<std::string> patterns;
    for (const std::string_view value : values) patterns.push_back(read_pattern(value, word));
    return [&keyword, patterns](const Atom& atom, int) {
      return std::ranges::any_of(patterns, std::bind_front(fits, keyword.text(atom)));
    };
  }
  std::vector<Interval> intervals;
  while (!values.empty()) intervals.push_back(take_interval(values));
  return [&keyword, intervals](const Atom& atom, int index) {
    const double number = keyword.number(atom, index);
    return std::ranges::any_of(intervals,
                               [&](Interval range) { return range.least <= number && number <= range.most; });
  };
}

}  // namespace

bool is_keyword(std::string_view word) { return find_keyword(word) != nullptr; }

Mask match_term(const Structure& structure, std::string_view keyword, Values values) {
  const Keyword* const known = find_keyword(keyword);
  if (known == nullptr) {
    std::string list;
    for (const Keyword& each : keywords) list += fmt::format(", {}", split_words(each.spellings)[0]);
    throw bad_input("'{}' is not a keyword; those are {}", excerpt(keyword), list.substr(2));
  }
  if (known->needs_names && !structure.has_names)
    throw bad_input("{} does not name its atoms, so '{}' needs a --topology", structure.name, keyword);
  const auto test = make_test(*known, keyword, values);
  Mask mask(structure.atoms.size());
  for (int index = 0; index < std::ssize(mask); ++index) mask[index] = test(structure.atoms[index], index);
  return mask;
}

}  // namespace traygrid::md
