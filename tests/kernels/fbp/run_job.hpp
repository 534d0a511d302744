// Runs an fbp job in memory as the grid would: each step sees only the files that the grid would give it.
#pragma once

#include "kernels/app.hpp"
#include "tests/kernels/formats/sample_files.hpp"

namespace traygrid::fbp {

struct JobResult {
  Sample volume;
  std::map<std::string, std::string> outputs;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
  std::vector<std::size_t> packs;  // Of each round.
};

JobResult run_job(const Params& given, const Files& files, Device& device, Pool pool = {});

}  // namespace traygrid::fbp
