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
  // Whether the atoms' images count, or each molecule only once.
  enum class Images : std::uint8_t { all, nearest };

  Placing() = default;  // It takes the positions as they are.
  // Says in the system's warnings what it will do to the `atoms`, which have the terms.
  Placing(const Params& params, const Files& inputs, System& system, const Selection& atoms, Images images);

  PlacedFrame place(std::vector<Position> positions, const Frame& frame) const;
  bool has_images() const { return setup_.has_images != 0; }
  bool has_surroundings() const { return has_surroundings_; }  // Atoms beside the solute, in a periodic cell.

  auto fields() { return std::tie(setup_, unwrapping_, fitted_, reference_, gathered_, has_surroundings_); }

 private:
  struct Setup {
    Vector home{};  // Without a fit, the point around which atoms are gathered.
    std::uint64_t has_images = 0;
  };

  void gather_strays(std::span<const Sample> samples, std::vector<std::string>& warnings);

  Setup setup_;
  Unwrapping unwrapping_;
  Selection fitted_;
  std::vector<Position> reference_;  // Of those.
  std::vector<Bond> gathered_;       // An atom, and the one of its molecule whose nearest image it goes with.
  bool has_surroundings_ = false;
};

// --fit, --no-fit and --no-unwrap.
std::vector<tg::Option> placing_options();
tg::Option no_images_option();

}  // namespace traygrid::md::fields
