// What travels while a pack still runs: its checkpoints, and what it prints.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

struct Checkpoint {
  AttemptId attempt;
  std::vector<File> files;
  std::chrono::milliseconds runtime{};  // Of the attempt, until then.
};
BOOST_DESCRIBE_STRUCT(Checkpoint, (), (attempt, files, runtime))

// Of a stream, no more than its last bytes are passed on.
inline constexpr std::size_t max_stretch_bytes = 256 << 10;

// Some bytes of a stream.
struct Stretch {
  std::uint64_t offset = 0;
  std::string data;  // In base64.
};
BOOST_DESCRIBE_STRUCT(Stretch, (), (offset, data))

struct Printed {
  AttemptId attempt;
  Stretch output;
  Stretch errors;
};
BOOST_DESCRIBE_STRUCT(Printed, (), (attempt, output, errors))

// The master's answer to both.
struct Interest {
  bool wanted = false;
};
BOOST_DESCRIBE_STRUCT(Interest, (), (wanted))

// The C library has macros by the names of the last two members, so others reach them by position.
#pragma push_macro("stdout")
#pragma push_macro("stderr")
#undef stdout
#undef stderr
struct LiveOutput {
  PackState state = PackState::waiting;
  std::optional<AttemptId> attempt;
  Stretch stdout;
  Stretch stderr;
};
BOOST_DESCRIBE_STRUCT(LiveOutput, (), (state, attempt, stdout, stderr))
#pragma pop_macro("stdout")
#pragma pop_macro("stderr")

}  // namespace traygrid
