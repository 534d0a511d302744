#include "master/http/routes.hpp"

namespace traygrid::http {
namespace {

constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 40;
constexpr std::uint64_t max_job_bytes = 256 << 20;
constexpr std::uint64_t max_sync_bytes = 64 << 20;
constexpr std::uint64_t max_batch_bytes = 16 << 20;
constexpr std::uint64_t max_list_bytes = 1 << 20;

}  // namespace

std::span<const Route> routes() {
  using enum Audience;
  static const std::vector<Route> table{
      {"GET", "/", anyone, get_page},
      {"GET", "/page/{file...}", anyone, get_page_file},
      {"GET", "/healthz", anyone, get_health},
      {"GET", "/ca.pem", anyone, get_authority},
      {"GET", "/openapi.yaml", anyone, get_description},
      {"GET", "/client/{file}", anyone, get_client_file},
      {"GET", "/metrics", scrapers, get_metrics},
      {"GET", "/api/v1/grid", invited_people, get_grid},
      {"POST", "/api/v1/logins", invited_people, post_login},
      {"GET", "/api/v1/apps", users, get_apps},
      {"GET", "/api/v1/clients", users, get_clients},
      {"GET", "/api/v1/workers", users, get_workers},
      {"GET", "/api/v1/workers/{id}", users, get_worker},
      {"GET", "/api/v1/overview", users, get_overview},
      {"GET", "/api/v1/usage", users, get_usage},
      {"GET", "/api/v1/events", users, get_events},
      {"POST", "/api/v1/tickets", users, post_ticket},
      {"POST", "/api/v1/session", invited_people, post_session},
      {"DELETE", "/api/v1/session", users, delete_session},
      {"GET", "/api/v1/sign-on", anyone, get_sign_on},
      {"POST", "/api/v1/sign-on", anyone, post_sign_on},
      {"POST", "/api/v1/own-invites", users, post_own_invite},

      {"POST", "/api/v1/invites", admins, post_invite},
      {"GET", "/api/v1/tokens", admins, get_tokens},
      {"DELETE", "/api/v1/tokens/{id}", admins, delete_token},
      {"GET", "/api/v1/users", users, get_users},
      {"POST", "/api/v1/users/{name}", admins, post_user},
      {"POST", "/api/v1/users/{name}/remove", admins, post_user_removal},
      {"GET", "/api/v1/audit", admins, get_audit},
      {"POST", "/api/v1/workers/{id}/drain", admins, post_drain},
      {"POST", "/api/v1/workers/{id}/disable", admins, post_disable},
      {"POST", "/api/v1/workers/{id}/enable", admins, post_enable},
      {"POST", "/api/v1/workers/{id}/reserve", admins, post_reserve},
      {"POST", "/api/v1/workers/{id}/release", admins, post_release},
      {"POST", "/api/v1/workers/{id}/revoke", admins, post_revoke},
      {"POST", "/api/v1/workers/{id}/wake", admins, post_wake},
      {"GET", "/api/v1/workers/{id}/log", admins, get_worker_log},
      {"POST", "/api/v1/worker-orders", admins, post_tag_order},

      {"GET", "/api/v1/storage", users, get_storage},
      {"POST", "/api/v1/missing-blobs", members, post_missing_blobs, max_list_bytes},
      {"POST", "/api/v1/blobs", users, post_blobs, max_batch_bytes},
      {"PUT", "/api/v1/blobs/{sha256}", members, put_blob, max_blob_bytes},
      {"GET", "/api/v1/blobs/{sha256}", members, get_blob},
      {"GET", "/api/v1/bucket", members, get_bucket},
      {"GET", "/api/v1/blobs/{sha256}/link", members, get_blob_link},
      {"POST", "/api/v1/blobs/{sha256}/upload-link", members, post_upload_link},
      {"POST", "/api/v1/blobs/{sha256}/uploaded", members, post_uploaded},
      {"POST", "/api/v1/files", users, post_file, max_file_bytes},

      {"GET", "/api/v1/job-options", users, get_job_options},
      {"POST", "/api/v1/tables", users, post_table, max_job_bytes},
      {"POST", "/api/v1/jobs", users, post_job, max_job_bytes},
      {"GET", "/api/v1/jobs", users, get_jobs},
      {"GET", "/api/v1/jobs/{id}", users, get_job},
      {"DELETE", "/api/v1/jobs/{id}", users, delete_job},
      {"POST", "/api/v1/jobs/{id}/fetched", users, post_fetched},
      {"POST", "/api/v1/jobs/{id}/cancel", users, post_cancel},
      {"POST", "/api/v1/jobs/{id}/pause", users, post_pause},
      {"POST", "/api/v1/jobs/{id}/resume", users, post_resume},
      {"POST", "/api/v1/jobs/{id}/priority", users, post_priority},
      {"POST", "/api/v1/jobs/{id}/retry", users, post_retry},
      {"POST", "/api/v1/jobs/{id}/rerun", users, post_rerun, max_job_bytes},
      {"GET", "/api/v1/jobs/{id}/submission", users, get_submission},
      {"GET", "/api/v1/jobs/{id}/notices", users, get_notices},
      {"GET", "/api/v1/jobs/{id}/graph", users, get_graph},
      {"GET", "/api/v1/jobs/{id}/watch", users, get_watch_of_job},
      {"GET", "/api/v1/watches/{sha256}/jobs", users, get_watched_jobs},
      {"POST", "/api/v1/watches/{sha256}/existing-files", users, post_existing_files, max_batch_bytes},
      {"GET", "/api/v1/jobs/{id}/table", users, get_result_table},
      {"GET", "/api/v1/jobs/{id}/why", users, get_why},
      {"GET", "/api/v1/jobs/{id}/timeline", users, get_timeline},
      {"GET", "/api/v1/jobs/{id}/failures", users, get_failures},
      {"GET", "/api/v1/jobs/{id}/history", users, get_history},
      {"GET", "/api/v1/jobs/{id}/archive", users, get_archive},
      {"GET", "/api/v1/jobs/{id}/packs", users, get_packs},
      {"POST", "/api/v1/jobs/{id}/packs", users, post_packs, max_batch_bytes},
      {"POST", "/api/v1/jobs/{id}/feed", users, post_feed, max_batch_bytes},
      {"POST", "/api/v1/jobs/{id}/ended-packs", users, post_ended_packs, max_list_bytes},
      {"GET", "/api/v1/jobs/{id}/packs/{index}", users, get_pack},
      {"GET", "/api/v1/jobs/{id}/packs/{index}/stdout", users, get_stdout},
      {"GET", "/api/v1/jobs/{id}/packs/{index}/stderr", users, get_stderr},
      {"GET", "/api/v1/jobs/{id}/packs/{index}/failed-attempts", users, get_failed_attempts},
      {"GET", "/api/v1/jobs/{id}/packs/{index}/live", users, get_live_output},
      {"GET", "/api/v1/jobs/{id}/packs/{index}/files/{name...}", users, get_pack_file},
      {"GET", "/api/v1/jobs/{id}/outputs", users, get_outputs},
      {"GET", "/api/v1/jobs/{id}/outputs/{name...}", users, get_output},

      {"GET", "/api/v1/releases", admins, get_releases},
      {"POST", "/api/v1/releases", admins, post_publication, max_list_bytes},
      {"POST", "/api/v1/releases/{version}/halt", admins, post_halt_release},
      {"POST", "/api/v1/releases/{version}/resume", admins, post_resume_release},
      {"POST", "/api/v1/apps", admins, post_plugin, max_list_bytes},
      {"DELETE", "/api/v1/apps/{name}", admins, delete_plugin},
      {"GET", "/api/v1/installer", joining_workers, get_installer},
      {"GET", "/api/v1/installer/files/{sha256}", joining_workers, get_installer_file},
      // Workers of every age depend on these two, which therefore never change.
      {"POST", "/api/v1/update", workers, post_update},
      {"GET", "/api/v1/update/files/{sha256}", joining_workers, get_update_file},

      {"POST", "/api/v1/worker/demand", joining_workers, post_demand},
      {"POST", "/api/v1/worker/join", joining_workers, post_join},
      {"POST", "/api/v1/worker/hello", workers, post_hello, max_list_bytes},
      {"POST", "/api/v1/worker/sync", workers, post_sync, max_sync_bytes},
      {"POST", "/api/v1/worker/vitals", workers, post_vitals, max_list_bytes},
      {"POST", "/api/v1/worker/leave", workers, post_leave},
      {"POST", "/api/v1/worker/active-jobs", workers, post_active_jobs},
      {"POST", "/api/v1/worker/deleted-jobs", workers, post_deleted_jobs},
      {"POST", "/api/v1/worker/checkpoint", workers, post_checkpoint, max_sync_bytes},
      {"POST", "/api/v1/worker/printed", workers, post_printed, max_list_bytes},
  };
  return table;
}

scheduler::Detail detail_for(const Request& request) {
  return request.caller.role == Role::admin ? scheduler::Detail::with_owners_reasons
                                            : scheduler::Detail::discreet;
}

std::optional<std::string> owner_limit(const Request& request) {
  return request.caller.role == Role::user ? std::optional(request.caller.name) : std::nullopt;
}

}  // namespace traygrid::http
