#include "kernels/apps/md/density/moments.hpp"

namespace traygrid::md::density {

GpuMoments::GpuMoments(tg::Pack& pack, const Overlay& overlay, std::span<const float> map,
                       std::span<const float> weights)
    : overlay_(pack.upload(std::span(&overlay, 1))), map_(pack.upload(map)), weights_(pack.upload(weights)) {}

Moments GpuMoments::of(tg::Pack& pack, const Neighbours& atoms, const Window& window) {
  const auto cubes_along = [&](int axis) { return (window[axis].size() + cube_side - 1) / cube_side; };
  const int cubes = cubes_along(0) * cubes_along(1) * cubes_along(2);
  std::vector<float> sums(static_cast<std::size_t>(cubes) * moment_count);
  search_.fill(pack, atoms);
  pack.reserve<float>(sums_, sums.size());
  pack.launch("moments", {cubes, 1, cube_threads}, overlay_, map_, search_.boxes, search_.starts,
              search_.neighbours, weights_, sums_, window[0].first, window[1].first, window[2].first,
              cubes_along(0), cubes_along(1));
  sums_.read(sums);
  Moments moments{};
  for (std::size_t i = 0; i < sums.size(); ++i) moments[i % moment_count] += sums[i];
  return moments;
}

}  // namespace traygrid::md::density
