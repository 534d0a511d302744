#include "kernels/formats/molecules/selection_keywords.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/grouping.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

using Text = std::string_view;

constexpr Text main_chain = "N CA C O BB";
constexpr Text on_main_chain = "H HN H1 H2 H3 HT1 HT2 HT3 HA HA1 HA2 HA3 OXT OT1 OT2 OC1 OC2 O1 O2";
constexpr Text sugar_chain = "P O1P O2P OP1 OP2 O3' C3' C4' C5' O5' O3* C3* C4* C5* O5* BB1 BB2 BB3";

template <Kind kind>
bool is_of_kind(const Atom& atom) {
  return atom.kind == kind;
}

bool is_backbone(const Atom& atom) {
  return is_polymer(atom) && is_among(atom.name, atom.kind == Kind::protein ? main_chain : sugar_chain);
}

bool is_side_chain(const Atom& atom) {
  return atom.kind == Kind::protein && !is_among(atom.name, main_chain) &&
         !is_among(atom.name, on_main_chain);
}

// As a number, a float's 0.1 is not the 0.1 that the user types.
double as_written(float value) { return std::round(value * 1e3) / 1e3; }

enum class Needs : std::uint8_t { nothing, names, elements, charges };

// Exactly one of the functions is set.
struct Keyword {
  Text spellings;
  bool (*is_member)(const Atom&) = nullptr;
  Text (*text)(const Atom&) = nullptr;
  double (*number)(const Atom&) = nullptr;
  std::vector<double> (*numbers)(const Scene&) = nullptr;
  Needs needs = Needs::names;
};

template <int first>
std::vector<double> count_from(const Scene& scene) {
  std::vector<double> numbers(scene.structure.atoms.size());
  for (int atom = 0; atom < std::ssize(numbers); ++atom) numbers[atom] = first + atom;
  return numbers;
}

template <int axis>
std::vector<double> coordinates(const Scene& scene) {
  std::vector<double> numbers(scene.need_positions().size());
  std::ranges::transform(scene.positions, numbers.begin(),
                         [](const Position& position) { return position[axis]; });
  return numbers;
}

std::vector<double> fragments(const Scene& scene) {
  const std::vector<int> molecules = find_molecules(scene);
  return {molecules.begin(), molecules.end()};
}

const Keyword keywords[] = {
    {.spellings = "all", .is_member = [](const Atom&) { return true; }, .needs = Needs::nothing},
    {.spellings = "none", .is_member = [](const Atom&) { return false; }, .needs = Needs::nothing},
    {.spellings = "protein", .is_member = is_of_kind<Kind::protein>},
    {.spellings = "backbone", .is_member = is_backbone},
    {.spellings = "sidechain", .is_member = is_side_chain},
    {.spellings = "nucleic", .is_member = is_of_kind<Kind::nucleic>},
    {.spellings = "water waters", .is_member = is_of_kind<Kind::water>},
    {.spellings = "ion ions", .is_member = is_of_kind<Kind::ion>},
    {.spellings = "hydrogen",
     .is_member = [](const Atom& atom) { return atom.element == 1; },
     .needs = Needs::elements},
    {.spellings = "noh heavy",
     .is_member = [](const Atom& atom) { return atom.element != 1 && atom.site != Site::dummy; },
     .needs = Needs::elements},
    {.spellings = "name", .text = [](const Atom& atom) -> Text { return atom.name; }},
    {.spellings = "resname", .text = [](const Atom& atom) -> Text { return atom.residue_name; }},
    {.spellings = "chain chainID chainid", .text = [](const Atom& atom) -> Text { return atom.chain; }},
    {.spellings = "segid segname",
     .text = [](const Atom& atom) -> Text { return atom.segment.empty() ? atom.chain : atom.segment; }},
    {.spellings = "element", .text = [](const Atom& atom) { return element_symbol(atom.element); }},
    {.spellings = "type",
     .text =
         [](const Atom& atom) { return atom.type.empty() ? element_symbol(atom.element) : Text(atom.type); }},
    {.spellings = "altloc altLoc", .text = [](const Atom& atom) { return trim(Text(&atom.alternative, 1)); }},
    {.spellings = "insertion icode", .text = [](const Atom& atom) { return trim(Text(&atom.insertion, 1)); }},
    {.spellings = "resid resnum", .number = [](const Atom& atom) -> double { return atom.residue_number; }},
    {.spellings = "residue", .number = [](const Atom& atom) -> double { return atom.residue; }},
    {.spellings = "fragment", .numbers = fragments},
    {.spellings = "atomicnumber",
     .number = [](const Atom& atom) -> double { return atom.element; },
     .needs = Needs::elements},
    {.spellings = "mass", .number = [](const Atom& atom) { return atom.mass; }},
    {.spellings = "charge", .number = [](const Atom& atom) { return atom.charge; }, .needs = Needs::charges},
    {.spellings = "occupancy", .number = [](const Atom& atom) { return as_written(atom.occupancy); }},
    {.spellings = "beta", .number = [](const Atom& atom) { return as_written(atom.beta); }},
    {.spellings = "index", .numbers = count_from<0>, .needs = Needs::nothing},
    {.spellings = "serial bynum", .numbers = count_from<1>, .needs = Needs::nothing},
    {.spellings = "x", .numbers = coordinates<0>, .needs = Needs::nothing},
    {.spellings = "y", .numbers = coordinates<1>, .needs = Needs::nothing},
    {.spellings = "z", .numbers = coordinates<2>, .needs = Needs::nothing},
};

const Keyword* find_keyword(Text word) {
  for (const Keyword& keyword : keywords) {
    if (is_among(word, keyword.spellings)) return &keyword;
  }
  return nullptr;
}

const Keyword& need_keyword(const Structure& structure, Text word) {
  const Keyword* const keyword = find_keyword(word);
  if (keyword == nullptr) {
    std::string list;
    for (const Keyword& each : keywords) list += fmt::format("{}, ", split_words(each.spellings)[0]);
    throw bad_input("'{}' is not a keyword; those are {}within, exwithin, pbwithin and same", excerpt(word),
                    list);
  }
  if (keyword->needs != Needs::nothing && !structure.has_names)
    throw bad_input("{} does not name its atoms, so '{}' needs a --topology", structure.name, word);
  const auto is_known = [](const Atom& atom) { return atom.element > 0 || atom.site == Site::bead; };
  if (keyword->needs == Needs::elements && std::ranges::none_of(structure.atoms, is_known))
    throw bad_input("{} tells no atom's element, which '{}' needs: select by type", structure.name, word);
  if (keyword->needs == Needs::charges && !structure.has_charges)
    throw bad_input("{} gives no charges: use a topology that does, such as PSF", structure.name);
  return *keyword;
}

template <typename Value>
std::vector<Value> of_each_atom(const Scene& scene, auto value_of) {
  std::vector<Value> values(scene.structure.atoms.size());
  std::ranges::transform(scene.structure.atoms, values.begin(), value_of);
  return values;
}

}  // namespace

KeywordType type_of_keyword(std::string_view word) {
  const Keyword* const keyword = find_keyword(word);
  if (keyword == nullptr) return KeywordType::none;
  if (keyword->is_member != nullptr) return KeywordType::members;
  return keyword->text != nullptr ? KeywordType::text : KeywordType::number;
}

Mask members_of(const Scene& scene, std::string_view keyword) {
  const Keyword& known = need_keyword(scene.structure, keyword);
  if (known.is_member == nullptr) throw bad_input("'{}' needs a value after it", keyword);
  return of_each_atom<std::uint8_t>(scene, known.is_member);
}

std::vector<std::string_view> texts_of(const Scene& scene, std::string_view keyword) {
  const Keyword& known = need_keyword(scene.structure, keyword);
  if (known.text == nullptr) throw bad_input("'{}' cannot be compared as text", keyword);
  return of_each_atom<Text>(scene, known.text);
}

std::vector<double> numbers_of(const Scene& scene, std::string_view keyword) {
  const Keyword& known = need_keyword(scene.structure, keyword);
  if (known.numbers != nullptr) return known.numbers(scene);
  if (known.number != nullptr) return of_each_atom<double>(scene, known.number);
  if (known.text == nullptr) throw bad_input("'{}' has no value to compare", keyword);
  return of_each_atom<double>(scene, [&](const Atom& atom) {
    if (const auto number = parse<double>(known.text(atom))) return *number;
    throw bad_input("the {} '{}' is no number: compare texts with eq, ne, lt or gt", keyword,
                    excerpt(known.text(atom)));
  });
}

}  // namespace traygrid::md
