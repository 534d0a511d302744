// A job's scans are planned and computed one by one, each as if it were alone. If there are several, their
// working files, outputs, figures and messages are kept apart here.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernels/apps/tomography/progress.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::fbp {

// A folder for each scan's outputs: its name without the extension, or as much of its path as tells it from
// the others, even where case does not count.
std::vector<std::string> output_folders(const std::vector<std::string>& scans, const Files& inputs);

class Series {
 public:
  // What becomes one volume.
  struct Member {
    std::size_t index = 0;
    std::string folder;  // A lone scan's outputs go in none.
  };

  // Throws bad_input if a scan is named twice, or if there are too many. `params` must outlive the series.
  explicit Series(const Params& params);

  std::size_t size() const { return scans_.size(); }
  // One for each scan or, with `--series`, for each of its half turns. Throws if they are too many.
  std::vector<Member> members(const Files& inputs) const;
  // Calls `work` with parameters that name one scan, and says in its errors which. An index below `size`
  // means that whole scan, and a higher one a half turn.
  void with_scan(std::size_t index, const std::function<void(const Params&)>& work) const;

 private:
  const Params& params_;
  std::vector<std::string> scans_;
};

// The working files of one scan. They lie in no folders.
class ScanFiles final : public Files, public Outputs {
 public:
  ScanFiles(tg::Step& step, std::size_t scan) : step_(step), prefix_(std::to_string(scan) + '+') {}

  // These turn a name as the scan knows it into the job's, and back.
  std::string full_name(const std::string& name) const override { return prefix_ + name; }
  static std::string own_name(const std::string& name) { return name.substr(name.find('+') + 1); }

  bool is_file(const std::string& name) const override { return step_.made().is_file(full_name(name)); }
  bool is_folder(const std::string& /*name*/) const override { return false; }
  std::vector<std::string> list(const std::string& /*folder*/) const override { return {}; }
  std::unique_ptr<Source> open(const std::string& name) const override {
    return step_.made().open(full_name(name));
  }
  void append(const std::string& name, std::span<const std::byte> bytes) override {
    step_.append(full_name(name), bytes);
  }
  void place_in_output(const std::string& name, const std::string& whole, std::uint64_t offset) override {
    step_.outputs().place_in_output(full_name(name), full_name(whole), offset);
  }

 private:
  tg::Step& step_;
  std::string prefix_;
};

// What the volumes of a job know of each other within a plan step.
struct Siblings {
  std::size_t count = 1;
  std::map<std::string, std::vector<double>> centers;  // Those found so far in each scan's half turns.
};

// One scan's part in a plan step.
class ScanPlan {
 public:
  ScanPlan(tg::Plan& plan, const Params& of_scan, std::size_t scan, const std::string& folder,
           Siblings& of_job)
      : params(of_scan),
        inputs(plan.inputs()),
        made(plan, scan),
        siblings(of_job),
        plan_(plan),
        scan_(scan),
        folder_(folder) {}

  // Says how many of the items one pack should have.
  int pack_length(int items, const tg::Cost& cost) const {
    return static_cast<int>(plan_.cut(items, cost).at(0).size());
  }
  tg::Pool pool() const { return plan_.pool(); }
  void keep(const std::string& file) { plan_.keep(made.full_name(file)); }
  void add_pack(const Progress& progress, Range range, const std::vector<std::string>& pieces = {});

  void warn(const std::string& message) { plan_.warn(folder_.empty() ? message : folder_ + ": " + message); }
  void report(const std::string& figure, tg::Number auto value) { plan_.report(in_folder(figure), value); }
  void write_output(const std::string& name, const tg::Plain auto& values) {
    plan_.write_output(in_folder(name), values);
  }
  void add_output(const std::string& name, const std::string& file) {
    plan_.add_output(in_folder(name), made.full_name(file));
  }

  const Params& params;
  const Files& inputs;
  const ScanFiles made;
  Siblings& siblings;
  std::vector<Order> orders;
  std::uint64_t memory_bytes = 0;
  std::uint64_t output_bytes = 0;
  std::uint64_t output_files = 0;

 private:
  std::string in_folder(const std::string& name) const {
    return folder_.empty() ? name : folder_ + '/' + name;
  }

  tg::Plan& plan_;
  std::size_t scan_;
  const std::string& folder_;
};

}  // namespace traygrid::fbp
