// The agent's side of worker/launcher/contract.hpp.
#pragma once

#include <filesystem>
#include <optional>

#include "common/release/messages.hpp"

namespace traygrid::update {

struct Launch {
  std::filesystem::path launcher;
  std::string release;                     // The one that we are; empty if we are the installed agent.
  std::vector<release::Refusal> failures;  // Of those that it tried before us.
};

// Nothing if no launcher started us, as for the master's own worker.
std::optional<Launch> read_launch();

// Thrown to unwind the agent, so that `main` can return to the launcher with nothing left running.
struct Relaunch : std::exception {};

// Has the launcher choose again. Returns the exit status that does so, unless it can do so without exiting.
int return_to_launcher(const std::filesystem::path& data, char** argv);

}  // namespace traygrid::update
