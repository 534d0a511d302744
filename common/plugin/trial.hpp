// The command line loads no plug-in. It has `traygrid-app-runner --try-plugin` do so, in a sandbox: one line
// of JSON gives the order, and lines of news come back. Both programs are of one release.
#pragma once

#include "common/plugin/manifest.hpp"

namespace traygrid::plugin {

inline constexpr const char* trial_program = "traygrid-app-runner";
inline constexpr const char* trial_flag = "--try-plugin";

// Within the order's scratch folder, the job's outputs are left in work/outputs.
inline constexpr const char* work_folder = "work";
inline constexpr const char* outputs_folder = "outputs";

// A job to run on every compute path.
struct Rehearsal {
  Params params;
  std::vector<File> inputs;  // In place.
};
BOOST_DESCRIBE_STRUCT(Rehearsal, (), (params, inputs))

struct TrialOrder {
  std::string library;
  std::string scratch;       // An empty folder.
  int failed_sandboxes = 0;  // How many of the system's methods to pass over. After the last comes none.
  std::optional<Rehearsal> rehearsal;
};
BOOST_DESCRIBE_STRUCT(TrialOrder, (), (library, scratch, failed_sandboxes, rehearsal))

BOOST_DEFINE_ENUM_CLASS(Finding, reference, agrees, differs, failed, skipped)

struct PathReport {
  Backend backend = Backend::serial;
  std::string device;
  Finding finding = Finding::agrees;
  std::string note;
};
BOOST_DESCRIBE_STRUCT(PathReport, (), (backend, device, finding, note))

struct TrialReport {
  Traits traits;
  bool confined = true;
  std::vector<PathReport> paths;
  int packs = 0;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;
};
BOOST_DESCRIBE_STRUCT(TrialReport, (), (traits, confined, paths, packs, figures, warnings))

// All but `step` and `traits` end the trial.
struct TrialNews {
  std::string step;  // What begins now, such as "computing pack 2 of round 1 on cuda".
  std::optional<Traits> traits;
  std::optional<TrialReport> report;
  bool sandbox_failed = false;
  std::optional<std::string> refusal;  // Of the plug-in or the input.
  std::optional<std::string> failure;
};
BOOST_DESCRIBE_STRUCT(TrialNews, (), (step, traits, report, sandbox_failed, refusal, failure))

}  // namespace traygrid::plugin
