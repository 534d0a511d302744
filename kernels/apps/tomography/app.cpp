#include "common/base/error.hpp"
#include "kernels/apps/tomography/live/fed_scan.hpp"
#include "kernels/apps/tomography/live/slices.hpp"
#include "kernels/apps/tomography/packs.hpp"
#include "kernels/apps/tomography/planning.hpp"
#include "kernels/apps/tomography/reads.hpp"
#include "kernels/apps/tomography/scan/half_turns.hpp"
#include "kernels/apps/tomography/stripe_survey.hpp"
#include "kernels/apps/tomography/trials.hpp"
#include "kernels/apps/tomography/volume_encoding.hpp"
#include "kernels/formats/agreement.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::fbp {

void Order::compute(tg::Pack& pack) const {
  ScanFiles files(pack, scan);
  if (progress.stage == Progress::Stage::encoding) return encode(*this, files, pack.threads());
  struct Open {
    std::size_t scan = 0;
    std::optional<ScanPacks> packs;
  };
  SlabMemory& memory = SlabMemory::of(pack);
  Open& open = pack.kept([] { return Open(); });
  Series(pack.params()).with_scan(scan, [&](const Params& params) {
    if (std::exchange(open.scan, scan) != scan || !open.packs)
      open.packs.emplace(params, pack.inputs(), progress.reading, device_of(pack), memory);
    open.packs->compute(*this, files, files);
  });
}

namespace {

struct Scans {
  std::vector<std::optional<Progress>> unfinished;  // It is empty before the first round.

  tg::Next next(tg::Plan& plan, const tg::Results<Order>& /*orders*/) {
    const Series series(plan.params());
    const std::vector<Series::Member> members = series.members(plan.inputs());
    const bool is_first = unfinished.empty();
    unfinished.resize(members.size());
    std::vector<Order> orders;
    std::uint64_t memory_bytes = 0;
    std::uint64_t output_bytes = 0;
    std::uint64_t output_files = 0;
    Siblings siblings{.count = members.size()};
    const auto plan_member = [&](std::size_t scan) {
      series.with_scan(members[scan].index, [&](const Params& params) {
        ScanPlan own(plan, params, members[scan].index, members[scan].folder, siblings);
        plan_scan(own, unfinished[scan]);
        name_reads(params, plan.inputs(), own.orders);
        unfinished[scan] = own.orders.empty() ? std::nullopt : std::optional(own.orders.front().progress);
        std::ranges::move(own.orders, std::back_inserter(orders));
        memory_bytes = std::max(memory_bytes, own.memory_bytes);
        output_bytes += own.output_bytes;
        output_files += own.output_files;
      });
    };
    // A half turn that shows no centre can take that of the others, once they have been planned.
    std::vector<std::size_t> put_off;
    for (std::size_t scan = 0; scan < members.size(); ++scan) {
      try {
        if (is_first || unfinished[scan]) plan_member(scan);
      } catch (const Error&) {
        if (!is_series(plan.params())) throw;
        put_off.push_back(scan);
      }
    }
    std::ranges::for_each(put_off, plan_member);
    if (orders.empty()) return plan.done();
    check_output_files(output_files);
    if (!plan.feed()) limit_reads(orders);  // A pack gets only the pieces that it names.
    plan.need_memory(memory_bytes);
    plan.expect_output(output_bytes);
    return plan.map(std::move(orders)).then(*this);
  }
};

// The job's state for as long as its scan is being fed.
struct Feeding {
  std::int64_t pieces = 0;  // So many had come when `last` was planned.
  LiveSlices last;

  tg::Next next(tg::Plan& plan) {
    const tg::Feed feed = *plan.feed();
    if (feed.is_closed) {
      report_end_of_feed(plan);
      return Scans().next(plan, {});
    }
    const bool has_news = std::exchange(pieces, feed.pieces) != feed.pieces;
    const std::optional<LiveSlices> order = has_news ? last.successor(plan) : std::nullopt;
    if (!order) return plan.wait(*this);
    last = *order;
    return plan.map(std::vector{last}).then(*this);
  }

  tg::Next next(tg::Plan& plan, const tg::Results<LiveSlices>& results) {
    const LivePicture picture = plan.load(results.only(&LiveSlices::Result::picture));
    if (!picture.png.empty()) {
      plan.write_output(live_picture_name, picture.png);
      plan.report("views", last.views);
    }
    return next(plan);
  }
};

bool is_fed(const Params& params) {
  const std::vector<std::string> scans = file_names(params, "scan");
  return scans.size() == 1 && is_fed_scan(scans.front());
}

struct Fbp {
  static tg::Description describe() { return describe_fbp(); }

  static std::vector<std::string> check(const tg::Step& step) {
    std::vector<std::string> files;
    if (is_fed(step.params())) return files;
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

  static tg::Next begin(tg::Plan& plan) {
    if (is_fed(plan.params()) != plan.feed().has_value())
      throw bad_input("a job with a feed needs one scan called {}NAME, and such a scan needs a feed",
                      fed_scan_prefix);
    return plan.feed() ? plan.map(std::vector{LiveSlices()}).then(Feeding()) : Scans().next(plan, {});
  }

  static bool agree(const std::string& name, const Source& one, const Source& other) {
    const std::string own = ScanFiles::own_name(name);
    if (LegFiles::is_own(own)) return LegFiles::agree(own, one, other);
    if (Regrouping::is_piece(own) || StripeSurvey::is_result(own))
      return floats_agree(one, other, {.allows_gaps = true});
    return is_trial_file(own) ? floats_agree(one, other, pictures_tolerance)
                              : slab_files_agree(own, one, other);
  }
};

}  // namespace
}  // namespace traygrid::fbp

TRAYGRID_PLUGIN(traygrid::fbp::Fbp)
