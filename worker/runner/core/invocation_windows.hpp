// Turns a command's words into the program and the one line of text that Windows takes.
#pragma once

#include "worker/runner/core/process.hpp"

namespace traygrid::runner {

struct Invocation {
  std::filesystem::path program;
  std::wstring command_line;
};

// Throws `not_found` if there is no such program, and bad_input if the words cannot reach it unchanged.
Invocation invocation_of(const Process& process);

}  // namespace traygrid::runner
