// Phase retrieval would blur stripes past finding. So with both options a first round of packs looks for
// them, each in a band of rows and a sample of the views, and the next takes them out before it filters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "kernels/apps/tomography/job.hpp"

namespace traygrid::fbp {

class StripeSurvey {
 public:
  explicit StripeSurvey(const Job& job);

  static bool is_needed(const Options& options) { return options.rings && options.paganin_pixels; }
  static bool is_result(const std::string& name);

  const ImageStack& views() const { return *sample_.projections; }
  Shape shape() const { return sample_.shape(); }  // After turning.
  const std::vector<Range>& bands() const { return bands_; }
  std::vector<std::string> results() const;

  void survey(Range band, int threads, Outputs& outputs) const;
  // `sinograms` is [row][view][column], of all rows within the job's reach. Dead pixels become NaN.
  void correct(std::span<float> sinograms, int view_count, const Files& results) const;

 private:
  Scan sample_;
  std::vector<Range> bands_;
};

}  // namespace traygrid::fbp
