#include "kernels/apps/md/ligands/force_field.hpp"

#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/formats/gzip.hpp"
#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/words.hpp"
#include "kernels/formats/text_lines.hpp"

namespace traygrid::md::ligands {
namespace {

// The NONBONDED sections of CHARMM's parameter and stream files. A line there has a type, a number that is
// ignored, the depth and the radius. CHARMM heeds neither letter case nor more than four letters of a
// keyword.
class CharmmTypes {
 public:
  void read(const Files& inputs, const std::string& name) {
    TextLines lines(open_unpacked(inputs, name), name);
    bool is_nonbonded = false;
    while (const auto line = lines.next()) {
      const std::string text = lower_case(line->substr(0, line->find('!')));
      const std::vector<std::string_view> words = split_words(text);
      if (words.empty() || (is_nonbonded && add_well(words, lines))) continue;
      const std::string_view keyword = words[0].substr(0, 4);
      if (keyword == "mass" && words.size() > 2) numbered_[std::string(words[1])] = words[2];
      if (is_among(keyword, "nonb nbon")) is_nonbonded = true;
      if (is_among(keyword, "atom bond angl thet dihe phi impr imph cmap nbfi nbth thol hbon end"))
        is_nonbonded = false;
    }
  }

  bool is_empty() const { return wells_.empty(); }

  // An old PSF file has numbers for types. In a file without types, an atom's name or element stands for one.
  std::optional<Well> find(const Atom& atom) const {
    if (atom.type.empty()) {
      const std::optional<Well> by_name = find(atom.name);
      return by_name || atom.element == 0 ? by_name : find(element_symbol(atom.element));
    }
    const auto number = numbered_.find(atom.type);
    return find(number == numbered_.end() ? atom.type : number->second);
  }

 private:
  std::optional<Well> find(std::string_view type) const {
    const auto found = wells_.find(lower_case(type));
    return found == wells_.end() ? std::nullopt : std::optional(found->second);
  }

  bool add_well(const std::vector<std::string_view>& words, const TextLines& lines) {
    if (words.size() < 4 || !parse_decimal(words[1])) return false;
    const std::optional<double> depth = parse_decimal(words[2]);
    const std::optional<double> radius = parse_decimal(words[3]);
    if (!depth || !radius) return false;
    if (std::abs(*depth) > 1000 || *radius < 0 || *radius > 20) {
      throw bad_input(
          "{} line {}: a type's third and fourth columns must be its depth in kcal/mol and its Rmin/2 in Å",
          lines.name(), lines.number())
          .in_field("params.parameters");
    }
    wells_[std::string(words[0])] = {std::abs(*depth), *radius};
    return true;
  }

  std::map<std::string, Well> wells_;
  std::map<std::string, std::string> numbered_;
};

std::vector<Well> wells_by_type(const CharmmTypes& types, const Structure& structure,
                                const Selection& selected) {
  if (types.is_empty()) {
    throw bad_input(
        "--parameters has no NONBONDED section with lines such as 'CT1 0.0 -0.032 2.0': give CHARMM's .prm "
        "and .str files")
        .in_field("params.parameters");
  }
  std::vector<Well> wells;
  wells.reserve(structure.atoms.size());
  for (int index = 0; index < std::ssize(structure.atoms); ++index) {
    const Atom& atom = structure.atoms[index];
    const std::optional<Well> well = types.find(atom);
    if (!well && atom.site != Site::dummy && std::ranges::binary_search(selected, index)) {
      throw bad_input("--parameters lacks the {} '{}' of atom {}, in the residue '{}': {}",
                      atom.type.empty() ? "name" : "type", excerpt(atom.type.empty() ? atom.name : atom.type),
                      index, excerpt(atom.residue_name),
                      atom.type.empty() ? "give the PSF file as --topology, for it has the types"
                                        : "give all files of the force field, also that for water and ions")
          .in_field("params.parameters");
    }
    wells.push_back(well.value_or(atom.site == Site::dummy ? Well{} : unknown_well));
  }
  return wells;
}

}  // namespace

std::vector<Well> read_wells(const Params& params, const Files& inputs, System& system) {
  const Structure& structure = system.structure;
  if (params.contains("parameters")) {
    CharmmTypes types;
    for (const std::string& name : file_names(params, "parameters")) {
      types.read(inputs, name);
      if (std::ranges::count(system.files, name) == 0) system.files.push_back(name);
    }
    if (structure.atoms.front().type.empty()) {
      system.warnings.push_back(
          fmt::format("{} has no types, so each atom was looked up in --parameters by its name, or else its "
                      "element; with CHARMM's own files, give the PSF file as --topology",
                      structure.name));
    }
    return wells_by_type(types, structure, system.selection);
  }
  if (detect_format(inputs, structure.name) == Format::prmtop) {
    std::vector<Well> wells = read_prmtop_wells(inputs, structure.name);
    if (!wells.empty()) return wells;
  }
  system.warnings.push_back(fmt::format(
      "{} has no Lennard-Jones parameters, so typical ones were taken by element, from CHARMM "
      "and UFF; for the simulation's own, give a prmtop as --topology, or a PSF file and --parameters",
      structure.name));
  return wells_by_element(structure, system.selection);
}

}  // namespace traygrid::md::ligands
