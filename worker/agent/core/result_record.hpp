// A result as the outbox stores it: its JSON, with the checksum of that text as one more member in front.
#pragma once

#include "common/protocol/work.hpp"

namespace traygrid::agent {

std::string record_of(const Result& result);

// Returns nothing if the record is damaged. One that version 0.1.0 wrote has no checksum, and is taken as it
// is.
std::optional<Result> result_in(std::string_view record);

}  // namespace traygrid::agent
