// Finds the majority among the results of a pack's replicas.
#pragma once

#include "worker/runner/messages.hpp"

namespace traygrid::runner {

// A command's results agree if their stdout and files have equal bytes, and an app's if it says so of each
// file.
Result compare_rivals(const Setup& setup, const std::vector<Products>& rivals);

}  // namespace traygrid::runner
