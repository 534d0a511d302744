// Says what each pack reads of the job's inputs, so that its worker fetches no more.
#pragma once

#include <span>

#include "kernels/apps/tomography/progress.hpp"

namespace traygrid::fbp {

// For the packs of one scan, which `params` name.
void name_reads(const Params& params, const Files& inputs, std::span<Order> packs);

// Lets every pack fetch everything, if the lists of their blobs would burden the master.
void limit_reads(std::span<Order> packs);

}  // namespace traygrid::fbp
