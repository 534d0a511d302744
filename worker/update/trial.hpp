// A release's trial run. The present agent starts the new one beside itself, with its own arguments and
// --trial. The new one writes nothing to disk: it computes a known answer, calls the update route, so that it
// is sure to be replaceable in its turn, and prints its version. Every later agent must keep to this.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

namespace traygrid::update {

// Throws bad_input, with the candidate's last words, unless it passes as `version`.
void hold_trial(const std::filesystem::path& installation, const std::string& version,
                std::vector<std::string> arguments, const std::stop_token& stop);

// The candidate's part.
void stand_trial(const std::filesystem::path& data, const std::stop_token& stop);

}  // namespace traygrid::update
