#include "tests/kernels/fbp/run_job.hpp"

#include "kernels/formats/mrc.hpp"

namespace traygrid::fbp {

JobResult run_job(const Params& given, const Files& files, Device& device, const Pool& pool) {
  const AppResult result = run_app("fbp", given, files, device, pool);
  return {result, read_all(*open_mrc(result.files(), "volume.mrc").stack)};
}

}  // namespace traygrid::fbp
