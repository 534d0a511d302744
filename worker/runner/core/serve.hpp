// What both kinds of runner do: take tasks from the agent that started them, and answer each.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

// May throw. The setup is the same object in every call.
using Compute = std::function<Result(const Setup&, const Task&)>;

// Makes ready for the next task, after one with this result. False if that needs a new runner.
using Renew = std::function<bool(const Result&)>;

// The result of a pack that threw this.
Result failure_from(const std::exception& exception);

// Call this while the process has one thread. `serve` does so itself.
void become_runner();

// Reads a Policy from the agent, and answers with what keeps it from that sandbox, or with an empty line.
[[noreturn]] void try_sandbox();

// Takes an inquiry, a dismissal or a halt for the pack that is running.
using Attend = std::function<void(const Order& order)>;

// Ends the process when the agent lets it go. Throws unless the agent started it with these `arguments`.
[[noreturn]] void serve(const std::vector<std::string>& arguments, const Compute& compute,
                        const Renew& renew = {}, const Attend& attend = {});

}  // namespace traygrid::runner
