// The slab is cut into blocks of a few Å, each of which lists the atoms that can reach it. A vector holds
// several trials. In a liquid or a protein most of those clash with one of the few nearest atoms, so they are
// tried against these first, and only the rest meet the whole list.
//
// Highway compiles this file once for each instruction set, and picks one at run time.
#include "kernels/apps/md/ligands/insertions.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apps/md/ligands/cpu_insertions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef TRAYGRID_LIGANDS_BATCH
#define TRAYGRID_LIGANDS_BATCH
namespace traygrid::md::ligands {

struct NearAtom {
  Position position;
  Coefficients coefficients;
};

// One of the probe's atoms lies at these places. Values beyond `count` are left over, and harmless.
struct alignas(64) Places {
  static constexpr std::size_t most = 2048;

  float coordinates[3][most];
  float energies[most];
  std::size_t count;
};

}  // namespace traygrid::md::ligands
#endif

HWY_BEFORE_NAMESPACE();
namespace traygrid::md::ligands::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void add_energies(std::span<const NearAtom> atoms, std::size_t site, float reach, Places& places) {
  const hn::CappedTag<float, 16> tag;
  const auto limit = hn::Set(tag, reach * reach);
  for (std::size_t i = 0; i < places.count; i += hn::Lanes(tag)) {
    const auto site_x = hn::Load(tag, &places.coordinates[0][i]);
    const auto site_y = hn::Load(tag, &places.coordinates[1][i]);
    const auto site_z = hn::Load(tag, &places.coordinates[2][i]);
    auto energy = hn::Load(tag, &places.energies[i]);
    for (const NearAtom& atom : atoms) {
      const auto x = hn::Sub(site_x, hn::Set(tag, atom.position[0]));
      const auto y = hn::Sub(site_y, hn::Set(tag, atom.position[1]));
      const auto z = hn::Sub(site_z, hn::Set(tag, atom.position[2]));
      const auto squared = hn::MulAdd(x, x, hn::MulAdd(y, y, hn::Mul(z, z)));
      const auto sixth = hn::IfThenElseZero(
          hn::Lt(squared, limit), hn::Div(hn::Set(tag, 1), hn::Mul(squared, hn::Mul(squared, squared))));
      const auto factor = hn::MulSub(hn::Set(tag, atom.coefficients[2 * site]), sixth,
                                     hn::Set(tag, atom.coefficients[2 * site + 1]));
      energy = hn::MulAdd(sixth, factor, energy);
    }
    hn::Store(energy, tag, &places.energies[i]);
  }
}

}  // namespace traygrid::md::ligands::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace traygrid::md::ligands {

HWY_EXPORT(add_energies);

namespace {

constexpr float block_width = 4;
constexpr int most_block_side = 16;

// The points from `first` up to, but not including, `end`, along x, y and z of the slab.
struct PointBlock {
  std::array<int, 3> first;
  std::array<int, 3> end;
};

class BlockTrials {
 public:
  BlockTrials(const Trials& trials, const Sampling& sampling, std::span<double> sums)
      : trials_(trials), sampling_(sampling), sums_(sums) {
    waiting_.reserve(Places::most);
  }

  void run(const PointBlock& block, const Neighbours& frame) {
    list_atoms(block, frame);
    for (int x = block.first[0]; x < block.end[0]; ++x) {
      for (int y = block.first[1]; y < block.end[1]; ++y) {
        for (int z = block.first[2]; z < block.end[2]; ++z) add_point({x, y, z});
      }
    }
    settle();
  }

 private:
  struct Trial {
    Position point;
    int index;
    const Pose* pose;
  };

  float coordinate(int axis, int step) const {
    return static_cast<float>(trials_.first[axis] + step) * trials_.spacing;
  }

  void list_atoms(const PointBlock& block, const Neighbours& frame) {
    constexpr float rounding = 1.001F;
    Position low{};
    Position high{};
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = coordinate(axis, block.first[axis]) - trials_.margin;
      high[axis] = coordinate(axis, block.end[axis] - 1) + trials_.margin;
    }
    const auto squared_gap = [&](int axis, float place) {
      const float gap = place - std::min(std::max(place, low[axis]), high[axis]);
      return gap * gap;
    };
    frame.for_each_stretch(low, high, [&](std::span<const Neighbour> stretch) {
      for (const auto& [x, y, z, atom] : stretch) {
        const float squared = squared_gap(0, x) + squared_gap(1, y) + squared_gap(2, z);
        if (squared > rounding * trials_.cutoff * trials_.cutoff) continue;
        all_atoms_.push_back({{x, y, z}, sampling_.coefficients[atom]});
        if (squared < trials_.clash_reach * trials_.clash_reach) nearest_atoms_.push_back(all_atoms_.back());
      }
    });
  }

  void add_point(const std::array<int, 3>& steps) {
    const int index =
        steps[0] * trials_.stride[0] + steps[1] * trials_.stride[1] + steps[2] * trials_.stride[2];
    if (all_atoms_.empty()) {
      sums_[index] += trials_.poses;
      return;
    }
    const Position point{coordinate(0, steps[0]), coordinate(1, steps[1]), coordinate(2, steps[2])};
    for (const Pose& pose : sampling_.poses) {
      waiting_.push_back({point, index, &pose});
      if (waiting_.size() == Places::most) settle();
    }
  }

  void settle() {
    find_energies(nearest_atoms_, trials_.clash_reach);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < waiting_.size(); ++i) {
      waiting_[kept] = waiting_[i];
      kept += places_.energies[i] < trials_.clash_energy ? 1 : 0;
    }
    waiting_.resize(kept);
    find_energies(all_atoms_, trials_.cutoff);
    for (std::size_t i = 0; i < kept; ++i) {
      if (places_.energies[i] < trials_.clash_energy)
        sums_[waiting_[i].index] += std::exp(-double{places_.energies[i]});
    }
    waiting_.clear();
  }

  void find_energies(std::span<const NearAtom> atoms, float reach) {
    places_.count = waiting_.size();
    std::fill_n(places_.energies, places_.count, 0.0F);
    for (int site = 0; site < trials_.sites; ++site) {
      for (std::size_t i = 0; i < waiting_.size(); ++i) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; ++axis)
          places_.coordinates[axis][i] = waiting_[i].point[axis] + (*waiting_[i].pose)[site][axis];
      }
      HWY_DYNAMIC_DISPATCH(add_energies)(atoms, site, reach, places_);
    }
  }

  Places places_{};
  const Trials& trials_;
  const Sampling& sampling_;
  std::span<double> sums_;
  std::vector<NearAtom> all_atoms_;
  std::vector<NearAtom> nearest_atoms_;
  std::vector<Trial> waiting_;
};

class CpuInsertions final : public Insertions {
 public:
  CpuInsertions(tg::Pack& pack, const Trials& trials, const Sampling& sampling)
      : pack_(pack), trials_(trials), sampling_(sampling), sums_(trials.points) {
    const int side = std::clamp(static_cast<int>(block_width / trials.spacing), 1, most_block_side);
    const auto [along_x, along_y, along_z] = trials.size;
    for (int x = 0; x < along_x; x += side) {
      for (int y = 0; y < along_y; y += side) {
        for (int z = 0; z < along_z; z += side) {
          blocks_.push_back(
              {{x, y, z},
               {std::min(x + side, along_x), std::min(y + side, along_y), std::min(z + side, along_z)}});
        }
      }
    }
  }

  void add(const Neighbours& frame) override {
    pack_.parallel_for(std::ssize(blocks_), [&](std::int64_t block) {
      std::make_unique<BlockTrials>(trials_, sampling_, sums_)->run(blocks_[block], frame);
    });
  }

  std::vector<double> take_sums() override { return std::move(sums_); }

 private:
  tg::Pack& pack_;
  const Trials& trials_;
  const Sampling& sampling_;
  std::vector<PointBlock> blocks_;
  std::vector<double> sums_;
};

}  // namespace

std::unique_ptr<Insertions> make_cpu_insertions(tg::Pack& pack, const Trials& trials,
                                                const Sampling& sampling) {
  return std::make_unique<CpuInsertions>(pack, trials, sampling);
}

}  // namespace traygrid::md::ligands
#endif
