#include "kernels/apps/tomography/packs.hpp"
#include "kernels/apps/tomography/planning.hpp"
#include "kernels/apps/tomography/reads.hpp"
#include "kernels/apps/tomography/stripe_survey.hpp"
#include "kernels/apps/tomography/trials.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::fbp {

void Order::compute(tg::Pack& pack) const {
  struct Open {
    std::size_t scan = 0;
    std::optional<ScanPacks> packs;
  };
  Open& open = pack.kept([] { return Open(); });
  Series(pack.params()).with_scan(scan, [&](const Params& params) {
    if (std::exchange(open.scan, scan) != scan || !open.packs)
      open.packs.emplace(params, pack.inputs(), progress.reading, device_of(pack));
    ScanFiles files(pack, scan);
    open.packs->compute(*this, files, files);
  });
}

namespace {

struct Scans {
  std::vector<std::optional<Progress>> unfinished;  // It is empty before the first round.

  tg::Next next(tg::Plan& plan, const tg::Results<Order>& /*orders*/) {
    const Series series(plan.params());
    const std::vector<std::string> folders = series.folders(plan.inputs());
    const bool is_first = unfinished.empty();
    unfinished.resize(series.size());
    std::vector<Order> orders;
    std::uint64_t memory_bytes = 0;
    std::uint64_t output_bytes = 0;
    for (std::size_t scan = 0; scan < series.size(); ++scan) {
      if (!is_first && !unfinished[scan]) continue;
      series.with_scan(scan, [&](const Params& params) {
        ScanPlan own(plan, params, scan, folders[scan]);
        plan_scan(own, unfinished[scan]);
        name_reads(params, plan.inputs(), own.orders);
        unfinished[scan] = own.orders.empty() ? std::nullopt : std::optional(own.orders.front().progress);
        std::ranges::move(own.orders, std::back_inserter(orders));
        memory_bytes = std::max(memory_bytes, own.memory_bytes);
        output_bytes += own.output_bytes;
      });
    }
    if (orders.empty()) return plan.done();
    limit_reads(orders);
    plan.need_memory(memory_bytes);
    plan.expect_output(output_bytes);
    return plan.map(std::move(orders)).then(*this);
  }
};

struct Fbp {
  static tg::Description describe() { return describe_fbp(); }

  static std::vector<std::string> check(const tg::Step& step) {
    std::vector<std::string> files;
    const Series series(step.params());
    for (std::size_t index = 0; index < series.size(); ++index) {
      series.with_scan(index, [&](const Params& params) {
        const Scan scan = open_scan(params, step.inputs());
        read_options(params, scan);
        std::ranges::copy(scan.files, std::back_inserter(files));
      });
    }
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
    return files;
  }

  static tg::Next begin(tg::Plan& plan) { return Scans().next(plan, {}); }

  static bool agree(const std::string& name, const Source& one, const Source& other) {
    const std::string own = ScanFiles::own_name(name);
    if (Regrouping::is_piece(own) || StripeSurvey::is_result(own))
      return floats_agree(one, other, {.allows_gaps = true});
    return is_trial_file(own) ? floats_agree(one, other, pictures_tolerance)
                              : slab_files_agree(own, one, other);
  }
};

}  // namespace
}  // namespace traygrid::fbp

TRAYGRID_PLUGIN(traygrid::fbp::Fbp)
