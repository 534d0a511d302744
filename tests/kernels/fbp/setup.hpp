#pragma once

#include <fmt/format.h>

#include "kernels/devices/device.hpp"
#include "tests/kernels/fbp/phantom.hpp"
#include "tests/kernels/fbp/run_job.hpp"

namespace traygrid::fbp {

// The job's files and options, to be changed before it runs.
struct Setup {
  explicit Setup(const Phantom& phantom) : Setup(phantom.line_integrals(), phantom.degrees) {}
  Setup(const Sample& views, const std::vector<double>& angles) {
    files["s.mrc"] = mrc_bytes(views);
    files["s.tlt"] = fmt::format("{}", fmt::join(angles, "\n"));
  }

  Setup& field(const std::string& option, const Sample& images) {
    files[option] = mrc_bytes(images);
    return with(option, option);
  }
  Setup& with(const std::string& option, Value value) {
    params[option] = std::move(value);
    return *this;
  }
  JobResult run(const Pool& pool = {}) const {
    return run_job(params, files, *open_device(Backend::openmp, 0, 2), pool);
  }

  MemoryFiles files;
  Params params{{"scan", std::string("s.mrc")}};
};

}  // namespace traygrid::fbp
