// Keeps a neighbour search on a GPU, for the kernels that use neighbours.cl.
#pragma once

#include "kernels/formats/molecules/neighbours.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::md {

struct GpuNeighbours {
  void fill(tg::Pack& pack, const Neighbours& search) {
    pack.refill(boxes, std::span(&search.boxes(), 1));
    pack.refill(starts, search.starts());
    pack.refill(neighbours, search.all());
  }

  tg::Buffer boxes;
  tg::Buffer starts;
  tg::Buffer neighbours;
};

}  // namespace traygrid::md
