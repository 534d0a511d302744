// Colours are written here as on the web, and are squared to make them linear.
#include "kernels/apps/md/pictures/palette.hpp"

#include <map>

#include "kernels/formats/molecules/elements.hpp"
#include "kernels/formats/molecules/grouping.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr std::array distinct_colours{0x6fa8dc, 0xf2a65e, 0x7cc48a, 0xe57f84, 0xa98fd6, 0xeed36b,
                                      0x62c6c4, 0xe79ac8, 0xb7c96a, 0xc49a7a, 0x8792d9, 0xb5bcc4};
constexpr std::array rainbow{0x5a72d6, 0x55aee6, 0x62cfae, 0xa9d968, 0xf5d85c, 0xf5a04e, 0xe8585a};

unsigned linear_blend(int from, int to, double share) {
  unsigned colour = 0xff000000;
  for (int channel = 0; channel < 3; ++channel) {
    const int shift = 16 - 8 * channel;
    const double value = std::lerp(from >> shift & 0xff, to >> shift & 0xff, share);
    colour |= std::lround(value * value / 255) << (8 * channel);
  }
  return colour;
}

unsigned linear(int colour) { return linear_blend(colour, colour, 0); }

int colour_of_element(int element) {
  constexpr int of_others = 0xdb9bb8;
  static const std::map<std::string_view, int> colours{
      {"H", 0xebebe8},  {"C", 0x9db4c0},  {"N", 0x4f7fe8},  {"O", 0xea4f4a},  {"S", 0xf2d04b},
      {"P", 0xf59a3c},  {"F", 0xa8e07a},  {"Cl", 0x5fcf6a}, {"Br", 0xb0503c}, {"I", 0x9a4fb0},
      {"Na", 0xa877e8}, {"K", 0x8f5fd4},  {"Mg", 0x8fd94f}, {"Ca", 0x6fbf8f}, {"Fe", 0xd9743c},
      {"Cu", 0xc8853f}, {"Zn", 0x8a8fc0}, {"Si", 0xe6c49a}, {"Au", 0xf0c840}};
  const auto found = colours.find(element_symbol(element));
  return found == colours.end() ? of_others : found->second;
}

// Gives each kind, as `kind_of` names them, the next of the distinct colours.
std::vector<unsigned> by_kind(const Selection& atoms, const std::function<std::string(int)>& kind_of) {
  std::map<std::string, unsigned> kinds;
  std::vector<unsigned> colours(atoms.size());
  std::ranges::transform(atoms, colours.begin(), [&](int atom) {
    const auto [kind, is_new] = kinds.try_emplace(kind_of(atom));
    if (is_new) kind->second = linear(distinct_colours[(kinds.size() - 1) % distinct_colours.size()]);
    return kind->second;
  });
  return colours;
}

// A bead has no element. The first letter of its name tells a lipid's head from its tail, and both from
// water.
std::vector<unsigned> by_element(const Structure& structure, const Selection& atoms) {
  std::array<unsigned, last_element + 1> of_element{};
  for (int element = 1; element <= last_element; ++element)
    of_element[element] = linear(colour_of_element(element));
  std::vector<unsigned> colours =
      by_kind(atoms, [&](int atom) { return structure.atoms[atom].name.substr(0, 1); });
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    if (const int element = structure.atoms[atoms[i]].element) colours[i] = of_element.at(element);
  }
  return colours;
}

// In a file that names no chains, each protein or nucleic acid is one, and so are all other residues of one
// name.
std::vector<unsigned> by_chain(const Structure& structure, const Selection& atoms) {
  const auto chain_of = [](const Atom& atom) { return atom.chain + ' ' + atom.segment; };
  if (std::ranges::any_of(structure.atoms,
                          [&](const Atom& atom) { return chain_of(atom) != chain_of(structure.atoms[0]); }) ||
      !structure.atoms[0].chain.empty())
    return by_kind(atoms, [&](int atom) { return chain_of(structure.atoms[atom]); });
  const std::vector<int> molecules = find_molecules(Scene::of(structure));
  return by_kind(atoms, [&](int atom) {
    return is_polymer(structure.atoms[atom]) ? std::to_string(molecules[atom])
                                             : ' ' + structure.atoms[atom].residue_name;
  });
}

// The rainbow runs along the proteins and nucleic acids if there are any, and then other atoms go by element.
std::vector<unsigned> by_residue(const Structure& structure, const Selection& atoms) {
  const bool has_polymer =
      std::ranges::any_of(atoms, [&](int atom) { return is_polymer(structure.atoms[atom]); });
  std::map<int, std::size_t> ranks;
  for (const int atom : atoms) {
    if (!has_polymer || is_polymer(structure.atoms[atom]))
      ranks.try_emplace(structure.atoms[atom].residue, ranks.size());
  }
  std::vector<unsigned> colours = by_element(structure, atoms);
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    const auto rank = ranks.find(structure.atoms[atoms[i]].residue);
    if (rank == ranks.end()) continue;
    const double along =
        (static_cast<double>(rank->second) + 0.5) / static_cast<double>(ranks.size()) * (rainbow.size() - 1);
    const auto stop = static_cast<std::size_t>(along);
    colours[i] = linear_blend(rainbow[stop], rainbow[stop + 1], along - std::floor(along));
  }
  return colours;
}

}  // namespace

std::vector<unsigned> colours_of(const Structure& structure, const Selection& atoms,
                                 const std::string& scheme) {
  if (scheme == "chain") return by_chain(structure, atoms);
  return scheme == "residue" ? by_residue(structure, atoms) : by_element(structure, atoms);
}

}  // namespace traygrid::md::pictures
