#pragma once

#include "tests/kernels/formats/sample_files.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::fbp {

struct JobResult : AppResult {
  Sample volume;
};

JobResult run_job(const Params& given, const Files& files, Device& device, const Pool& pool = {});

}  // namespace traygrid::fbp
