#include "kernels/formats/molecules/elements.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "common/base/text.hpp"
#include "kernels/formats/molecules/residues.hpp"

namespace traygrid::md {
namespace {

struct Element {
  std::string_view symbol;
  double mass;
};

constexpr std::array<Element, last_element + 1> elements{
    {{"X", 0},          {"H", 1.008},      {"He", 4.002602},  {"Li", 6.94},      {"Be", 9.012183},
     {"B", 10.81},      {"C", 12.011},     {"N", 14.007},     {"O", 15.999},     {"F", 18.998403},
     {"Ne", 20.1797},   {"Na", 22.989769}, {"Mg", 24.305},    {"Al", 26.981538}, {"Si", 28.085},
     {"P", 30.973762},  {"S", 32.06},      {"Cl", 35.45},     {"Ar", 39.948},    {"K", 39.0983},
     {"Ca", 40.078},    {"Sc", 44.955908}, {"Ti", 47.867},    {"V", 50.9415},    {"Cr", 51.9961},
     {"Mn", 54.938043}, {"Fe", 55.845},    {"Co", 58.933194}, {"Ni", 58.6934},   {"Cu", 63.546},
     {"Zn", 65.38},     {"Ga", 69.723},    {"Ge", 72.63},     {"As", 74.921595}, {"Se", 78.971},
     {"Br", 79.904},    {"Kr", 83.798},    {"Rb", 85.4678},   {"Sr", 87.62},     {"Y", 88.90584},
     {"Zr", 91.224},    {"Nb", 92.90637},  {"Mo", 95.95},     {"Tc", 98},        {"Ru", 101.07},
     {"Rh", 102.90549}, {"Pd", 106.42},    {"Ag", 107.8682},  {"Cd", 112.414},   {"In", 114.818},
     {"Sn", 118.71},    {"Sb", 121.76},    {"Te", 127.6},     {"I", 126.90447},  {"Xe", 131.293},
     {"Cs", 132.90545}, {"Ba", 137.327},   {"La", 138.90547}, {"Ce", 140.116},   {"Pr", 140.90766},
     {"Nd", 144.242},   {"Pm", 145},       {"Sm", 150.36},    {"Eu", 151.964},   {"Gd", 157.25},
     {"Tb", 158.92535}, {"Dy", 162.5},     {"Ho", 164.93033}, {"Er", 167.259},   {"Tm", 168.93422},
     {"Yb", 173.045},   {"Lu", 174.9668},  {"Hf", 178.49},    {"Ta", 180.94788}, {"W", 183.84},
     {"Re", 186.207},   {"Os", 190.23},    {"Ir", 192.217},   {"Pt", 195.084},   {"Au", 196.96657},
     {"Hg", 200.592},   {"Tl", 204.38},    {"Pb", 207.2},     {"Bi", 208.9804},  {"Po", 209},
     {"At", 210},       {"Rn", 222},       {"Fr", 223},       {"Ra", 226},       {"Ac", 227},
     {"Th", 232.0377},  {"Pa", 231.03588}, {"U", 238.02891},  {"Np", 237},       {"Pu", 244},
     {"Am", 243},       {"Cm", 247},       {"Bk", 247},       {"Cf", 251},       {"Es", 252},
     {"Fm", 257},       {"Md", 258},       {"No", 259},       {"Lr", 266},       {"Rf", 267},
     {"Db", 268},       {"Sg", 269},       {"Bh", 270},       {"Hs", 269},       {"Mt", 278},
     {"Ds", 281},       {"Rg", 282},       {"Cn", 285},       {"Nh", 286},       {"Fl", 289},
     {"Mc", 290},       {"Lv", 293},       {"Ts", 294},       {"Og", 294}}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 8> charmm_ions{{{"sod", "Na"},
                                                                                    {"pot", "K"},
                                                                                    {"cla", "Cl"},
                                                                                    {"cal", "Ca"},
                                                                                    {"ces", "Cs"},
                                                                                    {"lit", "Li"},
                                                                                    {"rub", "Rb"},
                                                                                    {"bar", "Ba"}}};

constexpr int last_stable_element = 83;  // Past it, Db, Hs or Nh is sooner a force field's name.

// These lists are in lower case. Outside proteins, the first means elements: CA, CD, HG or NE would not.
constexpr std::string_view sure_symbols = "al ar au ag br cl cu fe kr li mg mn mo ni pt se si ti xe zn";
constexpr std::string_view lettered_symbols = "br cl cu fe mg mn si zn";  // Also as in SIA and CLB.
constexpr std::string_view sure_ions = "sod pot lit rub bar";
constexpr std::string_view massless_sites = "m mw ep epw lp lpa lpb lph dum mch mnh";
constexpr std::string_view organic_symbols = "h c n o p s f b i k";

// "1HH3" gives "HH", and "Na+" gives "Na".
std::string_view first_letters(std::string_view name) {
  const auto* const start = std::ranges::find_if(name, is_letter);
  return {start, std::find_if_not(start, name.end(), is_letter)};
}

int find_ion(std::string_view letters) {
  for (const auto& [name, symbol] : charmm_ions) {
    if (name == letters) return find_element(symbol);
  }
  return find_element(letters);
}

bool is_organic(std::string_view letters) { return is_among(letters.substr(0, 1), organic_symbols); }

// The atom is the ion that its residue is named for. CO in CO2 and NO in NO3 are not.
bool is_ion(std::string_view letters, std::string_view residue_name) {
  const int element = find_ion(letters);
  if (element == 0 || (element > last_stable_element && is_organic(letters))) return false;
  if (is_among(residue_name, "CO2 CO3")) return false;
  const std::string residue = lower_case(first_letters(residue_name));
  return element == find_ion(residue) || is_among(residue, "ion ions") || is_among(letters, sure_ions) ||
         (residue.empty() && letters.size() == 3);
}

// GROMACS calls its dummy masses MN1 or MCB1, and Martini its beads BB and SC1.
int guess_in_amino_acid(std::string_view letters) {
  if (letters == "se") return find_element(letters);
  if (letters[0] == 'd') return 1;  // Deuterium.
  return letters != "sc" && is_among(letters.substr(0, 1), "h c n o p s") ? find_element(letters.substr(0, 1))
                                                                          : 0;
}

}  // namespace

std::string_view element_symbol(int element) { return elements.at(element).symbol; }

double element_mass(int element) { return elements.at(element).mass; }

int find_element(std::string_view symbol) {
  constexpr char case_bit = 'a' ^ 'A';
  const auto same = [](char one, char other) { return (one | case_bit) == (other | case_bit); };
  for (int element = 1; element <= last_element; ++element) {
    if (std::ranges::equal(symbol, elements[element].symbol, same)) return element;
  }
  return 0;
}

bool is_dummy(std::string_view atom_name, std::string_view residue_name) {
  const std::string letters = lower_case(first_letters(atom_name));
  return is_among(letters, massless_sites) || (letters == "om" && is_water(residue_name)) ||
         (letters.starts_with('m') && is_amino_acid(residue_name));
}

int guess_element(std::string_view atom_name, std::string_view residue_name) {
  const std::string_view written = first_letters(atom_name);
  const std::string letters = lower_case(written);
  if (letters.empty() || is_dummy(atom_name, residue_name)) return 0;
  if (is_amino_acid(residue_name)) return guess_in_amino_acid(letters);
  if (is_ion(letters, residue_name)) return find_ion(letters);
  if (is_among(letters.substr(0, 2), lettered_symbols)) return find_element(letters.substr(0, 2));

  const bool is_cased = written.size() == 2 && written[0] != letters[0] && written[1] == letters[1];
  const bool is_symbol = is_cased || !is_organic(letters) || is_among(letters, sure_symbols);
  const int element = is_symbol ? find_element(letters) : 0;
  if (element > 0 && (element <= last_stable_element || is_among(letters, "th u"))) return element;
  if (letters[0] == 'd' && letters.size() <= 2) return 1;  // Deuterium.
  return is_organic(letters) ? find_element(letters.substr(0, 1)) : 0;
}

int guess_element(std::string_view atom_name, std::string_view residue_name, double mass) {
  constexpr double rounding = 0.005;  // United atoms and shifted masses miss other elements by 0.02.
  if (mass < lightest_atom) return 0;
  constexpr int helium = 2;  // Hydrogen is often given its mass.
  for (int element = 1; element <= last_stable_element; ++element) {
    if (element != helium && std::abs(elements[element].mass - mass) < rounding) return element;
  }
  return guess_element(atom_name, residue_name);
}

}  // namespace traygrid::md
