// Who has used how much of the pool. schema/openapi.yaml documents these as JSON.
#pragma once

#include <boost/describe.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace traygrid {

enum class UsageBy { user, group, worker };
BOOST_DESCRIBE_ENUM(UsageBy, user, group, worker)

// Of one user, group or worker. What was lost to evictions is part of the whole.
struct UsageTotal {
  std::string name;
  double core_seconds = 0;
  double gpu_seconds = 0;
  std::int64_t packs = 0;
  double lost_core_seconds = 0;
  double lost_gpu_seconds = 0;
};
BOOST_DESCRIBE_STRUCT(UsageTotal, (),
                      (name, core_seconds, gpu_seconds, packs, lost_core_seconds, lost_gpu_seconds))

// A value for each step of a report.
struct UsageSeries {
  std::vector<double> core_seconds;
  std::vector<double> gpu_seconds;
};
BOOST_DESCRIBE_STRUCT(UsageSeries, (), (core_seconds, gpu_seconds))

struct UsageReport {
  std::int64_t from_ms = 0;
  std::vector<UsageTotal> items;  // The most core time comes first.

  std::int64_t first_step_ms = 0;  // When the first step begins, which may be before `from_ms`.
  std::int64_t step_ms = 0;
  std::vector<UsageSeries> series;  // Those of the first few items. The last one takes in all further items.
};
BOOST_DESCRIBE_STRUCT(UsageReport, (), (from_ms, items, first_step_ms, step_ms, series))

}  // namespace traygrid
