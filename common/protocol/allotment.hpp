// What an admin has allotted to a user.
#pragma once

#include <boost/describe.hpp>

#include <optional>
#include <string>

namespace traygrid {

struct Allotment {
  std::string group;  // Its members together count as one user. Empty for none.
  double weight = 1;
  std::optional<int> max_cores;
  std::optional<int> max_gpus;

  bool operator==(const Allotment&) const = default;
};
BOOST_DESCRIBE_STRUCT(Allotment, (), (group, weight, max_cores, max_gpus))

}  // namespace traygrid
