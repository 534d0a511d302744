// Brings each frame into the place where its terms are summed: molecules are made whole, the solute is fitted
// to the first frame, and the rest is gathered around it.
#pragma once

#include "kernels/apps/md/fields/solute.hpp"
#include "kernels/formats/molecules/system.hpp"
#include "kernels/formats/molecules/unwrapping.hpp"

namespace traygrid::md::fields {

struct PlacedFrame {
  bool has(int atom) const { return chosen.empty() || chosen[atom] != 0; }

  std::vector<Position> positions;
  std::optional<Cell> cell;  // Turned with the atoms.
  bool has_images = false;
  Mask chosen;  // Only if the selection changes from frame to frame.
};

class Placing {
 public:
  // Says when the atoms' periodic images count.
  enum class Images : std::uint8_t {
    nearest,          // Never: each molecule counts once, whole and on the solute's side of the cell.
    of_surroundings,  // If there are atoms beside the solute, or --no-fit is given.
    all               // Whenever there is a cell.
  };

  Placing() = default;  // It takes the positions as they are.
  // Says in the system's warnings what it will do to the `atoms`, which have the terms.
  Placing(const Params& params, const Files& inputs, System& system, const Selection& atoms, Images images);

  PlacedFrame place(std::vector<Position> positions, const Frame& frame) const;
  bool has_images() const { return setup_.has_images != 0; }
  bool has_surroundings() const { return has_surroundings_; }  // Atoms beside the solute, in a periodic cell.

  auto fields() { return std::tie(setup_, unwrapping_, solute_, reference_, gathered_, has_surroundings_); }

 private:
  struct Setup {
    Vector home{};  // Without a solute, the point around which atoms are gathered.
    std::uint64_t has_images = 0;
  };

  // An atom moves by the step that brings its anchor, which is of its molecule, nearest to a partner in the
  // solute. Without a partner, the aim is the solute's middle or `home`.
  struct Gathered {
    int atom;
    int anchor;
    int partner = -1;
  };

  void hold_solute(const Params& params, System& system, const Solute& solute,
                   std::span<const Sample> samples, Images images);
  void find_partners(const Structure& structure, const Selection& solute, std::span<const Sample> samples);
  bool is_centred_in_water(const Structure& structure, const Selection& solute,
                           std::span<const Sample> samples) const;
  void gather_strays(std::span<const Sample> samples, std::vector<std::string>& warnings);
  std::vector<Position> gathered(const std::vector<Position>& positions, const Frame& frame) const;

  Setup setup_;
  Unwrapping unwrapping_;
  Selection solute_;                 // It is empty unless the rest is gathered around it.
  std::vector<Position> reference_;  // The solute is fitted to these, if there are any.
  std::vector<Gathered> gathered_;
  bool has_surroundings_ = false;
};

// --fit, --no-fit and --no-unwrap.
std::vector<tg::Option> placing_options();

}  // namespace traygrid::md::fields
