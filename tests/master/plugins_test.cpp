#include <doctest/doctest.h>

#include "common/plugin/job.hpp"
#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

struct PluginScenario : Scenario {
  PluginScenario() {
    change_profile(worker, [](WorkerProfile& profile) {
      profile.apps[plugin::capability] = 1;
      profile.hardware.gpus = {{.identity = "card"}};
      profile.hardware.paths = {{.backend = Backend::cuda, .gpu = true, .identity = "card"}};
    });
  }

  JobId submit_plugin(Backend backend) { return submit_app(std::vector{backend}); }

  WorkerId planner = add_planner();
  WorkerId worker = add_worker();
};

TEST_CASE_FIXTURE(PluginScenario, "a plug-in is planned by an ordinary worker, never on the master") {
  submit_plugin(Backend::cuda);
  CHECK(!running_on(planner));
  CHECK(running_on(worker));
}

TEST_CASE_FIXTURE(PluginScenario, "a plug-in waits for a path that it has code for") {
  const JobId job = submit_plugin(Backend::opencl);
  CHECK(!running_on(worker));
  CHECK(why(job).find("a compute path") != std::string::npos);
}

TEST_CASE_FIXTURE(PluginScenario, "a plug-in goes to no worker that lacks a sandbox or is too old") {
  change_profile(worker, [](WorkerProfile& profile) { profile.takes_commands = false; });
  const JobId job = submit_plugin(Backend::cuda);
  CHECK(why(job).find("a sandbox for plug-ins") != std::string::npos);
  change_profile(worker, [](WorkerProfile& profile) {
    profile.takes_commands = true;
    profile.apps.clear();
  });
  CHECK(why(job).find("takes plug-ins") != std::string::npos);
  CHECK(!running_on(worker));
}

}  // namespace
}  // namespace traygrid::scheduler
