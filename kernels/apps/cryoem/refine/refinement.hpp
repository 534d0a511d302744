// A refinement's plan steps, as a method for `iterate`. In each iteration the shares are searched, and the
// halves of their sums compared.
#pragma once

#include "kernels/apps/cryoem/refine/halves.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

// Half maps whose images earned no resolution say so in their header.
inline constexpr std::string_view unearned_label = "Traygrid: the images of this map earned no resolution";

struct RefinementStart {
  std::optional<Spectrum> map;  // In any box. There is none if the refinement starts from poses.
  Map mask{};
};

struct Refinement {
  // What only prepares another method publishes nothing, and gives no figure.
  enum class Purpose : std::uint8_t { result, preparation };

  Setting setting;
  Purpose purpose = Purpose::result;
  bool is_sorted_by_halves = false;
  Beliefs beliefs;
  tg::Shared<Map> mask;
  std::array<tg::Shared<Reference>, 2> references;
  tg::Shared<Reference> coarser_reference;  // To begin again from, if the first was finer than usual.
  std::vector<tg::Curve> curves;            // Each iteration has its FSC here, from shell 1.
  int abandoned_iterations = 0;  // These began from a finer reference than the images could add to.
  tg::Shared<Map> map;           // The last iteration has made it.
  Repairs repairs;

  // It may put the particles in another order.
  static Refinement begin(tg::Plan& plan, Dataset& dataset, const RefineOptions& options,
                          const RefinementStart& start, Purpose purpose);

  tg::Round<Search, Compare> round(tg::Plan& plan, const Dataset& dataset) const;
  // Throws bad_input if the last iteration has earned no resolution.
  bool take(tg::Plan& plan, Dataset& dataset, const tg::Results<Search>& shares,
            const tg::Results<Compare>& compared);

  bool is_earned() const { return setting.schedule.is_earned != 0; }
  double searched_angstroms() const { return setting.box.angstroms() / setting.schedule.searched_shells; }

 private:
  void begin_coarser(tg::Plan& plan, Dataset& dataset);
  void refuse_or_disclaim(tg::Plan& plan) const;
  void publish_iteration(tg::Plan& plan, const tg::Results<Compare>& compared, double free_radius);
};

}  // namespace traygrid::cryoem
