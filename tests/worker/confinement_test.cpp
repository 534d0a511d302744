#include "worker/agent/confinement.hpp"

#include <doctest/doctest.h>

namespace traygrid::agent {
namespace {

// Whether it runs a built-in app, a plug-in and a command.
std::vector<bool> runs(const Settings& settings, const Lease& lease = {}) {
  std::vector<bool> answers;
  for (const JobSpec& job :
       {JobSpec{.app = "fbp"}, JobSpec{.app = "mine", .software = ".mine.plugin"}, JobSpec{.app = "command"}})
    answers.push_back(!objection_to_running(settings, job, lease));
  return answers;
}

const std::vector all{true, true, true};
const std::vector only_built_in{true, false, false};

TEST_CASE("whatever it is offered, a worker runs others' code only in a sandbox, or by its owner's word") {
  using sandbox::Method;
  CHECK(runs({.confinement = {.method = Method::namespaces}}) == all);
  CHECK(runs({.confinement = {.method = Method::landlock}}) == only_built_in);
  CHECK(runs({.confinement = {.method = Method::off}}) == std::vector{false, false, false});
  CHECK(runs({.confinement = {.wanted = Method::landlock, .method = Method::landlock}}) == all);
  CHECK(runs({.confinement = {.wanted = Method::off}}) == all);
}

TEST_CASE("the master's own worker only compares the results of others' code") {
  const Settings masters{.confinement = {.method = sandbox::Method::landlock}, .master_blobs = "blobs"};
  CHECK(runs(masters) == only_built_in);
  CHECK(runs(masters, {.rivals = {{}, {}}}) == all);
}

}  // namespace
}  // namespace traygrid::agent
