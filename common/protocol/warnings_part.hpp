// A job's job.json ends with its warnings, in a part of their own. So the master, which reads no output, can
// give out the file with those that have come up since the job ended.
#pragma once

#include "common/protocol/json.hpp"

namespace traygrid {

// Gives the last member of an indented JSON object, and the object's end.
inline std::string text_of_warnings(const std::vector<std::string>& warnings) {
  json::Writer out;
  out.object([&] { write(out.key("warnings"), warnings); });
  return std::move(out).finish(json::Layout::indented).substr(1) + '\n';
}

}  // namespace traygrid
