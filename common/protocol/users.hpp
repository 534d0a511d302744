// The messages with which admins look after people. schema/openapi.yaml documents them as JSON.
#pragma once

#include "common/base/params.hpp"
#include "common/protocol/allotment.hpp"
#include "common/protocol/invite.hpp"

namespace traygrid {

struct UserStatus : Allotment {
  std::string name;
  std::optional<Role> role;  // None for a name that has jobs, but no way in any more.
  std::optional<std::string> sign_on;
  std::optional<std::string> last_used_at;
  std::int64_t jobs = 0;
  std::int64_t unfinished_jobs = 0;
  std::int64_t cores = 0;  // These two are what their packs hold now.
  std::int64_t gpus = 0;
  double share_cores = 0;  // What they are entitled to while they have work.
};
BOOST_DESCRIBE_STRUCT(UserStatus, (Allotment),
                      (name, role, sign_on, last_used_at, jobs, unfinished_jobs, cores, gpus, share_cores))

// The word that lifts a cap, a group or a sign-on.
inline constexpr const char* none_word = "none";

// Only what is given changes.
struct UserChange {
  std::optional<std::string> group;
  std::optional<double> weight;
  std::optional<Value> max_cores;  // A number, or `none_word`.
  std::optional<Value> max_gpus;
  std::optional<Role> role;
  std::optional<std::string> sign_on;
};
BOOST_DESCRIBE_STRUCT(UserChange, (), (group, weight, max_cores, max_gpus, role, sign_on))

// With neither, unfinished jobs are cancelled, and all results are kept.
struct RemovalRequest {
  std::optional<std::string> give_to;
  bool delete_jobs = false;
};
BOOST_DESCRIBE_STRUCT(RemovalRequest, (), (give_to, delete_jobs))

struct Removal {
  std::string name;
  std::int64_t revoked_tokens = 0;
  std::int64_t cancelled_jobs = 0;
  std::int64_t deleted_jobs = 0;
  std::int64_t kept_jobs = 0;
  std::optional<std::string> new_owner;  // Of the jobs that are kept.
};
BOOST_DESCRIBE_STRUCT(Removal, (), (name, revoked_tokens, cancelled_jobs, deleted_jobs, kept_jobs, new_owner))

// Whom the trusted proxy names in a request, if anybody.
struct SignOnStatus {
  std::optional<std::string> sign_on;
};
BOOST_DESCRIBE_STRUCT(SignOnStatus, (), (sign_on))

}  // namespace traygrid
