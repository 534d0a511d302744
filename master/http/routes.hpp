// The route table, and what its handlers work with. schema/openapi.yaml describes the same routes.
#pragma once

#include <span>
#include <variant>

#include "master/activity/census.hpp"
#include "master/activity/full_disk.hpp"
#include "master/activity/pilot_sources.hpp"
#include "master/blobs/blob_streams.hpp"
#include "master/coordinator.hpp"
#include "master/followers.hpp"
#include "master/http/allowance.hpp"
#include "master/http/message.hpp"
#include "master/http/sessions.hpp"
#include "master/http/tickets.hpp"
#include "master/http/trusted_proxy.hpp"
#include "master/notify/targets.hpp"
#include "master/scheduler/explain.hpp"
#include "master/store/readers.hpp"
#include "master/tls/certificates.hpp"
#include "master/tokens.hpp"

namespace traygrid::fleet {
class Fleet;
}

namespace traygrid::http {

inline constexpr std::int64_t max_wait_ms = 60'000;  // For news of a job.

struct Grid {
  Coordinator& coordinator;
  store::Readers& readers;
  BlobStore& blobs;
  Tokens& tokens;
  Census& census;
  fleet::Fleet& fleet;
  const Authority& authority;
  std::vector<std::string> urls;
  std::vector<std::filesystem::path> shares;
  std::optional<std::uint64_t> quota_bytes;
  std::shared_ptr<Allowances> allowances;  // Shared with requests, which may outlive the grid.
  Sessions sessions{coordinator};
  Tickets tickets;
  std::optional<TrustedProxy> proxy;  // None unless single sign-on is turned on.
  Followers followers;
  PilotSources pilot_sources;
  FullDisk full_disk{blobs};
  notify::Policy notify_policy;
  std::function<void()> on_publication = [] {};  // The release key may have changed.
};

// Takes a body as it arrives.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual void append(std::string_view piece) = 0;
  virtual Response finish() = 0;
};

// The three kinds of handler. All run on threads that may block.
using Answering = Response(Grid&, const Request&);
using Uploading = std::unique_ptr<Upload>(Grid&, const Request&);
using Waiting = std::function<void()>(Grid&, const Request&, const Respond&);  // As Exchange::finish.

enum class Audience {
  anyone,
  members,         // Users, admins, and workers that have joined.
  users,           // And admins.
  invited_people,  // Likewise, even with an invite that they must first trade for a token.
  scrapers,        // The role `metrics`, users and admins.
  admins,
  joining_workers,  // With the shared invite, or their own credential.
  workers,          // With their own credential.
};

struct Route {
  std::string_view method;
  std::string_view path;  // {name} takes one segment, and {name...} all that are left.
  Audience audience;
  std::variant<Answering*, Uploading*, Waiting*> handler;
  std::uint64_t body_limit = 64 << 10;
};

std::span<const Route> routes();

// grid_routes.cpp
Answering get_health, get_authority, get_description, get_grid, get_apps;
// fleet_routes.cpp
Answering get_workers, get_worker, get_worker_log, post_vitals, post_wake, post_tag_order;
// page_routes.cpp
Answering get_page, get_page_file, post_session, delete_session;
// admin_routes.cpp
Answering post_invite, post_login, get_tokens, delete_token, get_audit;
// user_routes.cpp, sign_on_routes.cpp
Answering get_users, post_user, post_user_removal, get_sign_on, post_sign_on, post_own_invite;
// blob_routes.cpp
Uploading put_blob, post_file;
Answering get_blob, post_blobs, post_missing_blobs, get_storage;
Answering get_bucket, get_blob_link, post_upload_link, post_uploaded;
// job_routes.cpp
Answering get_job_options, post_table;
Answering post_job, get_submission, post_rerun, get_jobs, post_fetched, get_why, get_notices;
Waiting get_job;
// graph_routes.cpp
Answering get_graph, get_watch_of_job, get_watched_jobs, post_existing_files;
// call_routes.cpp
Answering post_packs;
Waiting post_ended_packs;
// feed_routes.cpp
Answering post_feed;
// client_routes.cpp
Answering get_clients, get_client_file;
// steering_routes.cpp
Answering post_pause, post_resume, post_cancel, post_priority, post_retry, delete_job;
Answering post_drain, post_disable, post_enable, post_reserve, post_release, post_revoke;
// pack_routes.cpp
Answering get_packs, get_result_table, get_pack, get_failed_attempts, get_stdout, get_stderr, get_pack_file,
    get_outputs, get_output;
// report_routes.cpp
Answering get_overview, get_timeline, get_failures, get_history;
// archive_routes.cpp, download_routes.cpp, event_routes.cpp, metrics_routes.cpp
Answering get_archive, post_ticket, get_events, get_metrics;
// usage_routes.cpp
Answering get_usage;
// live_routes.cpp
Waiting get_live_output;
Answering post_printed, post_checkpoint;
// release_routes.cpp
Answering get_releases, post_publication, post_halt_release, post_resume_release, post_plugin, delete_plugin;
Answering post_update, get_update_file, get_installer, get_installer_file;
// worker_routes.cpp
Answering post_join, post_hello, post_leave, post_active_jobs, post_deleted_jobs, post_demand;
Waiting post_sync;

// The job in the request's path. Someone else's is not found, unless the caller is an admin.
JobStatus visible_job(Grid& grid, const Request& request);
JobStatus visible_job(Grid& grid, const Request& request, JobId id);
JobStatus with_time_left(Grid& grid, JobStatus job);

// Of the whole pool, and of the jobs that the caller may see.
Overview overview_for(Grid& grid, const Request& request);

// The pack in the request's path, of a visible job.
PackDetail named_pack(Grid& grid, const Request& request);

// The worker in the request's path.
WorkerId worker_id(const Request& request);
WorkerStatus named_worker(Grid& grid, const Request& request);

// Throws `forbidden` if the caller's role does not allow it.
void require_priority_allowed(const Request& request, int priority);

// Whose jobs and blobs the caller is limited to; nobody's for admins and workers.
std::optional<std::string> owner_limit(const Request& request);

// Only admins learn why an owner has a desktop, for that tells who is at their desk.
scheduler::Detail detail_for(const Request& request);

// Throws `forbidden` if the caller is beyond their quota, or so many more bytes would take them there.
void require_within_quota(Grid& grid, const Request& request, std::uint64_t bytes);

// The head for users' bytes, which a browser saves under the last part of `name` and never runs.
Response attachment(std::string_view name, std::string content_type);

// One of Traygrid's own files, from the master's disk.
Response send_program(const std::filesystem::path& path);

// The file, or the part of it that the request's Range asks for.
Response download(Grid& grid, const Request& request, File file,
                  std::string content_type = "application/octet-stream",
                  PartsReader::Checker checker = PartsReader::Checker::master);

}  // namespace traygrid::http
