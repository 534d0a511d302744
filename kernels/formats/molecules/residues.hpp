// Kinds of residue, by the names that the PDB, CHARMM, AMBER, GROMOS and OPLS have for them and their states.
#pragma once

#include "kernels/formats/molecules/words.hpp"

namespace traygrid::md {

// AMBER marks the ends of a chain with N or C ahead of the name.
inline bool is_amino_acid(std::string_view name) {
  constexpr std::string_view names =
      "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL ACE NME NMA NH2 NHE "
      "AIB MSE SEC PYL HYP ORN HSD HSE HSP HID HIE HIP HISA HISB HISD HISE HISH HIS1 HIS2 ASH ASPH ASPP GLH "
      "GLUH GLUP CYX CYM CYS1 CYS2 CYSH LYN LYSH LSN ARGN ASN1 ALAD";
  const bool is_end = name.size() == 4 && (name[0] == 'N' || name[0] == 'C');
  return is_among(name, names) || (is_end && is_among(name.substr(1), names));
}

inline bool is_nucleotide(std::string_view name) {
  return is_among(name,
                  "A C G U T DA DC DG DT DU RA RC RG RU ADE CYT GUA THY URA DA5 DC5 DG5 DT5 DA3 DC3 DG3 DT3 "
                  "RA5 RC5 RG5 RU5 RA3 RC3 RG3 RU3 A5 C5 G5 U5 A3 C3 G3 U3");
}

inline bool is_water(std::string_view name) {
  return is_among(
      name,
      "HOH H2O OH2 HHO OHH DOD WAT WATER SOL TIP TIP2 TIP3 TIP4 TIP5 TIP3P TIP4P TIP5P TP3 TP4 TP5 "
      "T3P T4P T4E T5P SPC SPCE OPC OPC3 SWM4");
}

}  // namespace traygrid::md
