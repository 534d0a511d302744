// How a microscope departs from the plain CTF, as RELION's CTF refinement measures it.
//
// An image's spectrum at k is the particle's at M k, times the CTF there, times exp(i × the odd phase there).
// The even phase is taken off the CTF's own. Frequencies are in 1/Å.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "kernels/apps/cryoem/particles/ctf.hpp"
#include "kernels/apps/cryoem/particles/particle_table.hpp"

namespace traygrid::cryoem {

struct Aberrations {
  static constexpr int highest_order = 8;

  struct Phases {
    float odd = 0;
    float even = 0;  // Only the part that `add_to` leaves out.
  };

  // The coefficients of ρⁿ cos mφ, or for a negative m of ρⁿ sin |m|φ, in the order of n and then of m.
  std::array<double, (highest_order + 1) * (highest_order + 2) / 2> terms{};
  std::array<double, 4> magnification{1, 0, 0, 1};  // M, by rows.

  bool operator==(const Aberrations&) const = default;

  // Gives the CTF as much of the even phase as it has terms for.
  void add_to(Ctf& ctf, double box_angstroms) const;
  Phases phases_at(double x, double y) const;
};

class AberrationReader {
 public:
  explicit AberrationReader(const ParticleTable& table);

  // The place of the present row's aberrations in `all`, to which new ones are added; -1 if it has none.
  int read_row(const Microscopy& microscopy, std::vector<Aberrations>& all);

 private:
  Aberrations parse_row(const Microscopy& microscopy) const;
  void add_polynomials(const Field& field, int lowest_order, Aberrations& aberrations) const;

  const ParticleTable& table_;
  Field odd_ = table_.field("rlnOddZernike");
  Field even_ = table_.field("rlnEvenZernike");
  Field tilt_x_ = table_.field("rlnBeamTiltX");
  Field tilt_y_ = table_.field("rlnBeamTiltY");
  std::array<Field, 4> matrix_{table_.field("rlnMagMat00"), table_.field("rlnMagMat01"),
                               table_.field("rlnMagMat10"), table_.field("rlnMagMat11")};
  std::vector<Field> present_;
  std::map<std::string, int> places_;  // By the texts that they were read from.
};

}  // namespace traygrid::cryoem
