// AMBER's topology is a list of sections. Each has a %FLAG line with its name, a %FORMAT line such as (20a4)
// or (5E16.8), and then so many fields of that width on each line.
#include <map>

#include "common/base/text.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/readers/text_file.hpp"
#include "kernels/formats/molecules/wells.hpp"
#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {
namespace {

constexpr std::string_view text_sections = "ATOM_NAME AMBER_ATOM_TYPE RESIDUE_LABEL RESIDUE_CHAINID";
constexpr std::string_view number_sections =
    "POINTERS CHARGE MASS ATOMIC_NUMBER RESIDUE_POINTER BONDS_INC_HYDROGEN BONDS_WITHOUT_HYDROGEN "
    "ATOM_TYPE_INDEX NONBONDED_PARM_INDEX LENNARD_JONES_ACOEF LENNARD_JONES_BCOEF";

// Charges are stored times the root of Coulomb's constant, which has other digits in CHARMM's force fields.
constexpr double amber_charge_unit = 18.2223;
constexpr double charmm_charge_unit = 18.222831832;

// Places in the section POINTERS.
enum Pointer : std::uint8_t {
  atom_count = 0,
  type_count = 1,
  bonds_with_hydrogen = 2,
  residue_count = 11,
  other_bonds = 12
};

class Sections {
 public:
  explicit Sections(TextLines& lines) : lines_(lines) {
    while (const auto line = lines.next()) {
      if (line->starts_with("%FLAG")) {
        flag_ = trim(line->substr(5));
        is_charmm_ |= flag_ == "CTITLE";
        width_ = 0;
      } else if (line->starts_with("%FORMAT")) {
        read_format(after(*line, "("));
      } else if (!line->starts_with('%')) {
        read_fields(*line);
      }
    }
  }

  bool is_charmm() const { return is_charmm_; }
  bool has(const std::string& flag) const { return texts_.contains(flag) || numbers_.contains(flag); }
  std::span<const std::string> texts(const std::string& flag, std::size_t count) {
    return first(texts_[flag], flag, count);
  }
  std::span<const double> numbers(const std::string& flag, std::size_t count) {
    return first(numbers_[flag], flag, count);
  }

  Error bad_section(std::string_view flag, std::string_view problem) const {
    return bad_input("{} is damaged or truncated: its section {} {}", lines_.name(), flag, problem);
  }

 private:
  template <typename Value>
  std::span<const Value> first(const std::vector<Value>& values, std::string_view flag,
                               std::size_t count) const {
    if (values.size() < count)
      throw bad_section(flag, fmt::format("has {} of {} values", values.size(), count));
    return std::span(values).first(count);
  }

  void read_format(std::string_view format) {
    const std::size_t letter = std::min(format.find_first_not_of("0123456789"), format.size());
    const std::string_view rest = format.substr(std::min(letter + 1, format.size()));
    fields_ = parse<std::uint8_t>(format.substr(0, letter)).value_or(1);
    width_ = parse<std::uint8_t>(rest.substr(0, rest.find_first_of(".)"))).value_or(0);
  }

  // A blank text counts, even at the end of a line that has been trimmed.
  void read_fields(std::string_view line) {
    const bool is_text = is_among(flag_, text_sections);
    if ((!is_text && !is_among(flag_, number_sections)) || trim(line).empty()) return;
    if (width_ == 0) throw bad_line(lines_, fmt::format("the section {} lacks its %FORMAT", flag_));
    for (std::size_t field = 0; field < fields_; ++field) {
      const std::string_view word = columns(line, field * width_, width_);
      if (is_text) {
        texts_[flag_].emplace_back(word);
      } else if (!word.empty()) {
        numbers_[flag_].push_back(read_number(lines_, word, "each value"));
      }
    }
  }

  TextLines& lines_;
  std::map<std::string, std::vector<std::string>> texts_;
  std::map<std::string, std::vector<double>> numbers_;
  bool is_charmm_ = false;
  std::string flag_;
  std::size_t fields_ = 0;
  std::size_t width_ = 0;
};

void name_residues(Sections& sections, std::size_t count, std::vector<Atom>& atoms) {
  const auto names = sections.texts("RESIDUE_LABEL", count);
  const auto starts = sections.numbers("RESIDUE_POINTER", count);
  const auto chains = sections.texts("RESIDUE_CHAINID", sections.has("RESIDUE_CHAINID") ? count : 0);
  if (count == 0 || starts[0] != 1 || !std::ranges::is_sorted(starts))
    throw sections.bad_section("RESIDUE_POINTER", "does not rise from 1");
  for (int index = 0; index < std::ssize(atoms); ++index) {
    const auto residue = std::ranges::upper_bound(starts, index + 1) - starts.begin() - 1;
    atoms[index].residue_name = names[residue];
    atoms[index].residue_number = static_cast<int>(residue + 1);
    if (!chains.empty()) atoms[index].chain = chains[residue];
  }
}

// Each has three times the index of either atom, and the number of its parameters.
void add_bonds(Sections& sections, const std::string& flag, std::size_t count, TextFrame& frame) {
  const auto numbers = sections.numbers(flag, 3 * count);
  for (std::size_t i = 0; i < numbers.size(); i += 3) {
    const Bond bond{static_cast<int>(numbers[i] / 3), static_cast<int>(numbers[i + 1] / 3)};
    if (std::ranges::min(bond) < 0 || std::ranges::max(bond) >= frame.count)
      throw sections.bad_section(flag, "names an atom that is not there");
    frame.bonds.push_back(bond);
  }
}

// Two atoms of this type have the energy A / r¹² - B / r⁶. A negative index stands for a hydrogen bond's term
// in its place, as in old files with TIP3P water.
Well well_of_type(Sections& sections, double type, std::size_t types) {
  if (type < 1 || type > static_cast<double>(types))
    throw sections.bad_section("ATOM_TYPE_INDEX", "names a type that is not there");
  const double index = sections.numbers("NONBONDED_PARM_INDEX",
                                        types * types)[(static_cast<std::size_t>(type) - 1) * (types + 1)];
  if (index < 1) return {};
  const auto place = static_cast<std::size_t>(std::min(index, 1e9));
  const double a = sections.numbers("LENNARD_JONES_ACOEF", place).back();
  const double b = sections.numbers("LENNARD_JONES_BCOEF", place).back();
  return a > 0 && b > 0 ? Well{b * b / (4 * a), std::pow(2 * a / b, 1.0 / 6) / 2} : Well{};
}

}  // namespace

std::vector<Well> read_prmtop_wells(const Files& files, const std::string& name) {
  TextLines lines(open_unpacked(files, name), name);
  Sections sections(lines);
  if (!sections.has("LENNARD_JONES_ACOEF")) return {};
  const auto pointers = sections.numbers("POINTERS", type_count + 1);
  const auto count_of = [&](Pointer pointer) {
    return static_cast<std::size_t>(std::clamp<double>(pointers[pointer], 0, most_atoms));
  };
  const auto types = sections.numbers("ATOM_TYPE_INDEX", count_of(atom_count));
  std::vector<Well> wells;
  wells.reserve(types.size());
  for (const double type : types) wells.push_back(well_of_type(sections, type, count_of(type_count)));
  return wells;
}

TextFrame read_prmtop(TextLines& lines, Detail /*detail*/) {
  Sections sections(lines);
  const auto pointers = sections.numbers("POINTERS", other_bonds + 1);
  const auto count_of = [&](Pointer pointer) {
    return static_cast<std::size_t>(std::max(pointers[pointer], 0.0));
  };
  const std::size_t count = count_of(atom_count);
  if (count > most_atoms)
    throw bad_input("{} has {} atoms, and at most {} can be read", lines.name(), count, most_atoms);
  const auto names = sections.texts("ATOM_NAME", count);
  const auto charges = sections.numbers("CHARGE", count);
  const auto masses = sections.numbers("MASS", count);
  const auto types = sections.texts("AMBER_ATOM_TYPE", count);
  const auto elements = sections.numbers("ATOMIC_NUMBER", sections.has("ATOMIC_NUMBER") ? count : 0);

  TextFrame frame{.count = static_cast<int>(count), .has_charges = true, .has_masses = true};
  frame.atoms.resize(count);
  name_residues(sections, count_of(residue_count), frame.atoms);
  for (std::size_t i = 0; i < count; ++i) {
    Atom& atom = frame.atoms[i];
    atom.name = names[i];
    atom.type = types[i];
    atom.charge = charges[i] / (sections.is_charmm() ? charmm_charge_unit : amber_charge_unit);
    atom.mass = std::max(masses[i], 0.0);
    const bool is_given = !elements.empty() && elements[i] >= 1 && elements[i] <= last_element;
    atom.element =
        is_given ? static_cast<int>(elements[i]) : guess_element(atom.name, atom.residue_name, atom.mass);
  }
  add_bonds(sections, "BONDS_INC_HYDROGEN", count_of(bonds_with_hydrogen), frame);
  add_bonds(sections, "BONDS_WITHOUT_HYDROGEN", count_of(other_bonds), frame);
  return frame;
}

}  // namespace traygrid::md
