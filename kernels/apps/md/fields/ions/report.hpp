// What the user gets of the ions.
#pragma once

#include "kernels/apps/md/fields/ions/sites.hpp"

namespace traygrid::md::fields {

struct KnownIon {
  std::string_view symbol;
  int charge = 0;
  std::string_view charmm_name;
};

// Finds an ion by its symbol or by CHARMM's name for it, in any case and with any charge behind it. Gives
// null for another name.
const KnownIon* find_known_ion(std::string_view name);

// Each ion is a residue of one atom, and both have this `name`.
std::string ions_pdb(std::span<const Vector> ions, const std::string& name, const IonRules& rules);

// Draws the atoms in grey and the ions in white, as seen along z, y and x.
std::vector<std::byte> ions_preview(std::span<const Vector> ions, std::span<const Term> atoms);

}  // namespace traygrid::md::fields
