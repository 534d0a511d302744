#pragma once

#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

// Unpacks the job's one input into its software folder, which is empty, runs the `conda-unpack` that it may
// have, and makes it read-only. No entry lands outside the folder. Throws bad_input for a bad archive.
Result unpack_software(const Setup& setup);

}  // namespace traygrid::runner
