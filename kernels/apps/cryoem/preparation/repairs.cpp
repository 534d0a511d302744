#include "kernels/apps/cryoem/preparation/repairs.hpp"

#include <fmt/core.h>

namespace traygrid::cryoem {

void Repairs::report(tg::Plan& plan) const {
  if (outliers > 0) {
    plan.report("outlier_pixels", outliers);
    plan.warn(
        fmt::format("{:.0f} hot or dead pixels were replaced by the median of their neighbours; "
                    "--no-outlier-removal keeps them",
                    outliers));
  }
  if (strays > 0) {
    plan.warn(fmt::format(
        "{:.0f} images had a background or a scale far from the others', and were brought in line; "
        "--no-normalise leaves them",
        strays));
  }
}

}  // namespace traygrid::cryoem
