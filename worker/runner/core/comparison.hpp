// Finds the majority among the results of a pack's replicas.
#pragma once

#include <functional>

#include "kernels/kit/files.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

// Whether two replicas made the named file alike.
using Agreement = std::function<bool(const std::string& name, const Source& one, const Source& other)>;

// The agreement of commands.
bool are_identical(const std::string& name, const Source& one, const Source& other);

// Results agree if their stdout has equal bytes, and `alike` holds for each file.
Result compare_rivals(const Setup& setup, const std::vector<Products>& rivals, const Agreement& alike);

// The same for the replicas of a plan step, whose files no app has a tolerance for. Equal bytes decide; only
// if they give no majority does rounding count for nothing.
Result compare_plans(const Setup& setup, const std::vector<Products>& rivals);

}  // namespace traygrid::runner
