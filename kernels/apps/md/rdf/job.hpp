// What `rdf` is asked to do, checked against its files.
#pragma once

#include "kernels/apps/md/rdf/sorted_frame.hpp"
#include "kernels/formats/molecules/system.hpp"

namespace traygrid::md {

struct RdfJob {
  System system;  // Every frame has a cell.
  Groups groups;
  Bins bins;
  std::size_t shared_atoms = 0;  // In both groups.
  double pairs = 0;              // Ordered, of different atoms and not excluded, in one frame.
  double mean_volume = 0;
  std::vector<double> shares;  // Of each bin's shell, in which pairs can be.
};

tg::Description describe_rdf();

RdfJob read_rdf_job(const Params& params, const Files& inputs);

}  // namespace traygrid::md
