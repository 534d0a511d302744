#include "worker/runner/app/plugin_trial.hpp"

#include <iostream>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/os/child.hpp"
#include "common/os/stop_signal.hpp"
#include "common/protocol/json.hpp"
#include "worker/runner/app/rehearsal.hpp"
#include "worker/runner/core/process.hpp"
#include "worker/runner/core/serve.hpp"
#include "worker/sandbox/private_files.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

void tell(const plugin::TrialNews& news) { write_line_to_parent(to_json(news)); }

fs::path work_folder(const plugin::TrialOrder& order) {
  return fs::path(order.scratch) / plugin::work_folder;
}

sandbox::Policy policy_for(const plugin::TrialOrder& order) {
  const std::vector<sandbox::Method> methods = sandbox::methods();
  const bool has_method = order.failed_sandboxes < std::ssize(methods);
  sandbox::Policy policy{.method = has_method ? methods[order.failed_sandboxes] : sandbox::Method::off,
                         .folder = order.scratch,
                         .blob_folder = (fs::path(order.scratch) / "cache").string(),
                         .readable = {order.library, module_folder().string()},
                         .writable = {work_folder(order).string()},
                         .private_files = sandbox::private_system_files(),
                         .gpus = order.rehearsal.has_value(),
                         .keeps_account = true};
  if (!order.rehearsal) return policy;
  for (const File& input : order.rehearsal->inputs) policy.readable.push_back(input.path);
  return policy;
}

plugin::TrialNews hold_trial(const plugin::TrialOrder& order, bool confined) {
  try {
    const Library library = load_library(order.library);
    plugin::check_traits(library.traits);
    plugin::check_against_job_options(library.traits.app);
    tell({.traits = library.traits});
    plugin::TrialReport report{library.traits, confined};
    if (order.rehearsal)
      rehearse(
          library, *order.rehearsal, work_folder(order), [](const std::string& step) { tell({step}); },
          report);
    return {.report = std::move(report)};
  } catch (const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    if (error == nullptr || error->retry_can_help()) return {.failure = exception.what()};
    return {.refusal = exception.what()};
  }
}

}  // namespace

void try_plugin() {
  std::string line;
  std::getline(std::cin, line);
  const auto order = from_json<plugin::TrialOrder>(line);
  const sandbox::Policy policy = policy_for(order);
  for (const fs::path& folder : {fs::path(policy.blob_folder), work_folder(order)})
    fs::create_directories(folder);
  try {
    sandbox::enter(policy, line);
  } catch (const std::runtime_error&) {
    tell({.sandbox_failed = true});
    std::_Exit(0);
  }
  become_runner();
  on_parent_exit(exit_with_descendants);
  const plugin::TrialNews last = hold_trial(order, policy.method != sandbox::Method::off);
  std::fflush(stdout);  // What the plug-in has printed.
  tell(last);
  exit_with_descendants();
}

}  // namespace traygrid::runner
