// The jobs that lead to one job, and those that follow from it.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

struct JobLink {
  enum class Kind {
    input,   // The job takes results of the source.
    after,   // It only waits for the source.
    parent,  // The source has started it.
  };
  BOOST_DESCRIBE_NESTED_ENUM(Kind, input, after, parent)

  JobId source;
  JobId job;
  Kind kind = Kind::input;
};
BOOST_DESCRIBE_STRUCT(JobLink, (), (source, job, kind))

struct GraphedJob {
  JobId id;
  std::string name;
  std::string app;
  JobState state = JobState::waiting;
};
BOOST_DESCRIBE_STRUCT(GraphedJob, (), (id, name, app, state))

struct JobGraph {
  std::vector<GraphedJob> jobs;  // By rising id, so each comes after its sources.
  std::vector<JobLink> links;
  bool truncated = false;
};
BOOST_DESCRIBE_STRUCT(JobGraph, (), (jobs, links, truncated))

}  // namespace traygrid
