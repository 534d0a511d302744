#pragma once

#include <boost/describe.hpp>

#include <cstdint>

namespace traygrid {

// The blobs that a worker has fetched and sent since it started, and how long its link was busy with them.
struct Traffic {
  std::uint64_t bytes = 0;
  double seconds = 0;
};
BOOST_DESCRIBE_STRUCT(Traffic, (), (bytes, seconds))

}  // namespace traygrid
