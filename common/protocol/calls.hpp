// How a function's job is fed with calls, and how its caller learns of their results.
#pragma once

#include "common/protocol/index_set.hpp"
#include "common/protocol/status.hpp"

namespace traygrid {

struct MorePacks {
  std::int64_t first = 0;  // The index of the first. It tells a repeated request from a new one.
  std::vector<std::vector<File>> inputs;
};
BOOST_DESCRIBE_STRUCT(MorePacks, (), (first, inputs))

struct AwaitedPacks {
  IndexSet among;
};
BOOST_DESCRIBE_STRUCT(AwaitedPacks, (), (among))

// Both members are as of one moment.
struct EndedPacks {
  JobStatus job;
  std::vector<PackDetail> items;
};
BOOST_DESCRIBE_STRUCT(EndedPacks, (), (job, items))

}  // namespace traygrid
