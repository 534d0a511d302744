// The command line's side of common/plugin/trial.hpp.
#pragma once

#include <filesystem>
#include <stop_token>

#include "common/plugin/trial.hpp"

namespace traygrid::cli {

// The plug-in crashed, hung or gave up.
struct PluginFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// `typed` is a plug-in's library, or a folder that has just one in it or in its build/. Throws bad_input.
std::filesystem::path find_library(const std::string& typed);

struct TrialOptions {
  std::optional<plugin::Rehearsal> rehearsal;  // Without one, the plug-in is only asked for its description.
  std::optional<std::chrono::milliseconds> timeout;  // Of a step; by default the plug-in's own.
  std::string out;                                   // Where the job's outputs go, if anywhere.
};

// Throws PluginFailure, or bad_input if the plug-in is unsound or refuses the job.
plugin::TrialReport try_plugin(const std::filesystem::path& library, const TrialOptions& options,
                               const std::stop_token& stop);

}  // namespace traygrid::cli
