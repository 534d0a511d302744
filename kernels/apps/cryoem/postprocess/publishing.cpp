#include "kernels/apps/cryoem/postprocess/publishing.hpp"

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/maps/map_file.hpp"

namespace traygrid::cryoem {
namespace {

std::string fsc_table(const Findings& found, const Box& box) {
  std::string table = "resolution,fsc,unmasked,masked,randomised\n";
  for (int shell = 1; shell <= box.nyquist(); ++shell) {
    table += fmt::format("{:.4f},{:.6f},{:.6f},{:.6f},{:.6f}\n", box.angstroms() / shell, found.fsc[shell],
                         found.unmasked[shell], found.masked[shell], found.randomised[shell]);
  }
  return table;
}

tg::Chart fsc_chart(const Findings& found, const Box& box) {
  tg::Chart chart{
      fmt::format("FSC within the mask, corrected for it: {:.2f} Å. Pale: unmasked, and with random phases",
                  box.angstroms() / found.radius),
      "Resolution, Å",
      "FSC",
      {},
      {fsc_threshold},
      true};
  for (const Shells* curve : {&found.unmasked, &found.randomised, &found.fsc})
    chart.curves.push_back({{curve->begin() + 1, curve->end()}, 1 / box.angstroms(), 1 / box.angstroms()});
  return chart;
}

}  // namespace

void publish_sharpened(tg::Plan& plan, const Box& box, const tg::Results<Sharpen>& results) {
  using Result = Sharpen::Result;
  const Findings found = plan.load(results.only(&Result::findings));
  if (found.radius == 0) {
    throw bad_input(
        "the two halves agree no better than noise, so there is no resolution: give the two unfiltered half "
        "maps of one refinement");
  }
  const Map sharpened = publish_map(plan, {"sharpened.mrc"}, results.only(&Result::sharpened), box);
  publish_map(plan, {"mask.mrc"}, results.only(&Result::mask), box);
  publish_map(plan, {"local_resolution.mrc"}, results.only(&Result::local_resolution), box);
  preview_map(plan, sharpened, box);
  plan.write_output("fsc.csv", fsc_table(found, box));
  plan.write_output("fsc.svg", fsc_chart(found, box));
  plan.write_output("directions.svg",
                    directions_svg(found.directional_angstroms, "Resolution in each direction", "Å"));
  const auto report_angstroms = [&](const char* figure, double radius) {
    plan.report(figure, std::round(100 * box.angstroms() / radius) / 100);
  };
  report_angstroms("resolution_angstroms", found.radius);
  report_angstroms("unmasked_resolution_angstroms", resolved_radius(found.unmasked));
  const auto [best, worst] = std::ranges::minmax(found.directional_angstroms);
  plan.report("best_direction_angstroms", std::round(10.0 * best) / 10);
  plan.report("worst_direction_angstroms", std::round(10.0 * worst) / 10);
  plan.report("b_factor", std::round(10.0 * found.b_factor) / 10);
  if (found.has_softened_mask) {
    plan.warn(
        "the mask is so tight or sharp that it would itself have set the resolution, so it was widened and "
        "softened; --no-mask-check takes it as it is");
  }
  if (found.b_factor == 0 && !plan.has_option("bfactor")) {
    plan.warn(
        "the map shows no fall of its amplitudes beyond 10 Å to fit a B factor to, so it was filtered but "
        "not sharpened; postprocess takes one as --bfactor");
  }
}

}  // namespace traygrid::cryoem
