// A job's scans are planned and computed one by one, each as if it were alone. If there are several, their
// working files, outputs, figures and messages are kept apart here.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/app.hpp"

namespace traygrid::fbp {

// A folder for each scan's outputs: its name without the extension, or as much of its path as tells it from
// the others, even where case does not count.
std::vector<std::string> output_folders(const std::vector<std::string>& scans, const Files& inputs);

class Series {
 public:
  // Throws bad_input if a scan is named twice, or if there are too many. `params` must outlive the series.
  explicit Series(const Params& params);

  // Each of these calls its function with parameters that name one scan.
  void for_each(const std::function<void(const Params&)>& visit) const;
  Plan plan(const PlanContext& context, const std::function<Plan(const PlanContext&)>& plan_one) const;
  void compute(const PackContext& context, const std::function<void(const PackContext&)>& compute_one) const;

  // A working file's name as its scan knows it.
  static std::string own_name(const std::string& name);

 private:
  void with_scan(std::size_t index, const std::function<void(const Params&)>& work) const;

  const Params& params_;
  std::vector<std::string> scans_;
};

}  // namespace traygrid::fbp
