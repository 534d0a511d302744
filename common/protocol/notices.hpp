// What has become of a job's `--notify`.
#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <optional>
#include <string>

namespace traygrid {

// A notice is `waiting` until its job has ended, and then `pending` until it is delivered or given up.
BOOST_DEFINE_ENUM_CLASS(NoticeState, waiting, pending, delivered, failed)

struct NoticeStatus {
  std::string target;  // A webhook's URL is cut off after its host.
  NoticeState state = NoticeState::waiting;
  std::optional<std::string> problem;  // Why it has not been delivered.
};
BOOST_DESCRIBE_STRUCT(NoticeStatus, (), (target, state, problem))

}  // namespace traygrid
