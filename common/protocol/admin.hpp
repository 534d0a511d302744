// The messages with which people look after jobs and the grid. schema/openapi.yaml documents them as JSON.
#pragma once

#include "common/protocol/status.hpp"

namespace traygrid {

using TokenId = Id<struct TokenTag>;

// An invite's token. The token itself is known only to its holder.
struct TokenStatus {
  TokenId id;
  Role role = Role::user;
  std::string name;
  std::string created_at;
  std::optional<std::string> expires_at;
  std::optional<int> uses_left;
  std::optional<std::string> last_used_at;
  std::optional<std::string> sign_on;  // Set if it stands for a single sign-on, and so has no holder.
};
BOOST_DESCRIBE_STRUCT(TokenStatus, (),
                      (id, role, name, created_at, expires_at, uses_left, last_used_at, sign_on))

struct AuditNote {
  std::string actor;
  std::string action;   // The command's name, such as "pause".
  std::string subject;  // Such as "job 7".
  std::string detail;
};
BOOST_DESCRIBE_STRUCT(AuditNote, (), (actor, action, subject, detail))

struct AuditEntry : AuditNote {
  std::int64_t id = 0;
  std::string at;
};
BOOST_DESCRIBE_STRUCT(AuditEntry, (AuditNote), (id, at))

struct PriorityRequest {
  std::optional<int> priority;
};
BOOST_DESCRIBE_STRUCT(PriorityRequest, (), (priority))

struct Reservation {
  JobId job;
};
BOOST_DESCRIBE_STRUCT(Reservation, (), (job))

// Says that all results of a job have been downloaded.
struct FetchNotice {
  PackCounts packs;  // As they were when the download began.
};
BOOST_DESCRIBE_STRUCT(FetchNotice, (), (packs))

// How much room the master has for one user.
struct Storage {
  std::uint64_t used_bytes = 0;
  std::optional<std::uint64_t> quota_bytes;
  std::uint64_t free_bytes = 0;  // On the master's disk, for everyone.

  // Throws `forbidden` if so many more bytes would exceed the quota.
  void require_quota(std::uint64_t bytes) const;
  // Likewise, and `unavailable` if the disk has no room for them.
  void require_room(std::uint64_t bytes) const;
};
BOOST_DESCRIBE_STRUCT(Storage, (), (used_bytes, quota_bytes, free_bytes))

}  // namespace traygrid
