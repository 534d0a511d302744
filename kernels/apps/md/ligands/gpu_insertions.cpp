#include <bit>

#include "kernels/apps/md/ligands/insertions.hpp"
#include "kernels/apps/md/shared/gpu_neighbours.hpp"
#include "kernels/devices/stretches.hpp"

namespace traygrid::md::ligands {
namespace {

constexpr unsigned most_lanes = 32;
constexpr int frames_in_single_precision = 256;

class GpuInsertions final : public Insertions {
 public:
  GpuInsertions(tg::Pack& pack, const Trials& trials, const Sampling& sampling)
      : pack_(pack),
        lanes_(static_cast<int>(std::min(std::bit_ceil(static_cast<unsigned>(trials.poses)), most_lanes))),
        trials_(pack.upload(std::span(&trials, 1))),
        poses_(pack.upload(sampling.poses)),
        coefficients_(pack.upload(sampling.coefficients)),
        recent_(pack.allocate<Sum>(trials.points)),
        sums_(trials.points) {}

  void add(const Neighbours& frame) override {
    search_.fill(pack_, frame);
    pack_.launch("insert", tg::Grid::covering(std::ssize(sums_) * lanes_, insertion_threads), trials_, poses_,
                 search_.boxes, search_.starts, search_.neighbours, coefficients_, recent_, lanes_, frames_);
    if (++frames_ == frames_in_single_precision) collect();
  }

  std::vector<double> take_sums() override {
    if (frames_ > 0) collect();
    return std::move(sums_);
  }

 private:
  struct Sum {
    float least_energy;
    float multiple;
  };

  void collect() {
    std::vector<Sum> recent(sums_.size());
    recent_.read(recent);
    for_each_stretch(pack_.threads(), sums_.size(), [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i)
        sums_[i] += recent[i].multiple * std::exp(-double{recent[i].least_energy});
    });
    frames_ = 0;
  }

  tg::Pack& pack_;
  int lanes_;
  tg::Buffer trials_;
  tg::Buffer poses_;
  tg::Buffer coefficients_;
  tg::Buffer recent_;  // It has the sums of the last `frames_`.
  GpuNeighbours search_;
  std::vector<double> sums_;
  int frames_ = 0;
};

}  // namespace

std::unique_ptr<Insertions> make_gpu_insertions(tg::Pack& pack, const Trials& trials,
                                                const Sampling& sampling) {
  return std::make_unique<GpuInsertions>(pack, trials, sampling);
}

}  // namespace traygrid::md::ligands
