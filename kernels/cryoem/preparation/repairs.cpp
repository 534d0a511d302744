#include "kernels/cryoem/preparation/repairs.hpp"

#include <fmt/core.h>

#include "kernels/binary_files.hpp"
#include "kernels/cryoem/shares.hpp"

namespace traygrid::cryoem {

void Repairs::add(const Repairs& more) {
  outliers += more.outliers;
  strays += more.strays;
}

void Repairs::save(int share, Outputs& outputs) const {
  if (!is_empty()) write_value(outputs, of_share("repairs", share), *this);
}

Repairs Repairs::gather(int shares, const Files& made) {
  Repairs total;
  for (const std::string& name : of_shares("repairs", shares)) {
    if (made.is_file(name)) total.add(read_value<Repairs>(made, name));
  }
  return total;
}

void Repairs::report(Plan& plan) const {
  if (outliers > 0) {
    plan.figures["outlier_pixels"] = outliers;
    plan.warnings.push_back(
        fmt::format("{:.0f} hot or dead pixels were replaced by the median of their neighbours; "
                    "--no-outlier-removal keeps them",
                    outliers));
  }
  if (strays > 0) {
    plan.warnings.push_back(
        fmt::format("{:.0f} images had a background or a scale far from the others', and were brought in "
                    "line; --no-normalise "
                    "leaves them",
                    strays));
  }
}

}  // namespace traygrid::cryoem
