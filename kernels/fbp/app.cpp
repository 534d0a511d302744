#include "kernels/fbp/app.hpp"

#include <algorithm>
#include <optional>

#include "kernels/fbp/packs.hpp"
#include "kernels/fbp/planning.hpp"
#include "kernels/fbp/reads.hpp"
#include "kernels/fbp/series.hpp"
#include "kernels/fbp/stripe_survey.hpp"
#include "kernels/fbp/trials.hpp"
#include "kernels/formats/agreement.hpp"

namespace traygrid::fbp {
namespace {

class FbpApp final : public App {
 public:
  AppDescription describe() const override { return describe_fbp(); }

  std::vector<std::string> check(const Params& params, const Files& inputs) const override {
    std::vector<std::string> files;
    Series(params).for_each([&](const Params& of_scan) {
      const Scan scan = open_scan(of_scan, inputs);
      read_options(of_scan, scan);
      std::ranges::copy(scan.files, std::back_inserter(files));
    });
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
    return files;
  }

  Plan plan(const PlanContext& context) override {
    Plan all = Series(context.params).plan(context, [](const PlanContext& of_scan) {
      Plan own = plan_scan(of_scan);
      name_reads(of_scan.params, of_scan.inputs, own.packs);
      return own;
    });
    limit_reads(all.packs);
    return all;
  }

  void compute(const PackContext& context) override {
    Series(context.params).compute(context, [&](const PackContext& of_scan) {
      const Order order = parse_order(of_scan.instructions);
      if (!packs_ || of_scan.params != last_params_)
        packs_.emplace(of_scan.params, of_scan.inputs, order.progress.reading, of_scan.device);
      last_params_ = of_scan.params;
      packs_->compute(order, of_scan.made, of_scan.outputs);
    });
  }

  bool agree(const std::string& name, const Source& one, const Source& other) const override {
    const std::string own = Series::own_name(name);
    if (Regrouping::is_piece(own) || StripeSurvey::is_result(own))
      return floats_agree(one, other, {.allows_gaps = true});
    return is_trial_file(own) ? floats_agree(one, other, pictures_tolerance)
                              : slab_files_agree(own, one, other);
  }

 private:
  std::optional<ScanPacks> packs_;  // Of the scan that the last pack was for.
  Params last_params_;
};

}  // namespace

std::unique_ptr<App> make_fbp_app() { return std::make_unique<FbpApp>(); }

}  // namespace traygrid::fbp
