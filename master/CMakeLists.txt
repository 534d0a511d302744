find_package(SQLite3 3.40 REQUIRED)
find_package(PostgreSQL 14 REQUIRED)
find_package(CURL 7.77 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)

add_subdirectory(scheduler)

traygrid_library(traygrid_store
  store/accounting.cpp
  store/accounts.cpp
  store/allotments.cpp
  store/audit.cpp
  store/blob_rows.cpp
  store/checkpoints.cpp
  store/checksums.cpp
  store/children.cpp
  store/copies.cpp
  store/database.cpp
  store/failed_attempts.cpp
  store/failures.cpp
  store/feeds.cpp
  store/inheritance.cpp
  store/inspection.cpp
  store/job_graph.cpp
  store/job_inputs.cpp
  store/job_lists.cpp
  store/job_results.cpp
  store/job_views.cpp
  store/leases.cpp
  store/ledger.cpp
  store/lineage.cpp
  store/mastership.cpp
  store/migrations.cpp
  store/names.cpp
  store/notices.cpp
  store/pack_data.cpp
  store/page_sessions.cpp
  store/people.cpp
  store/plans.cpp
  store/plugins.cpp
  store/postgres/bulk.cpp
  store/postgres/dialect.cpp
  store/postgres/login.cpp
  store/postgres/session.cpp
  store/postgres/values.cpp
  store/postgres/wire.cpp
  store/presences.cpp
  store/readers.cpp
  store/records.cpp
  store/releases.cpp
  store/renewals.cpp
  store/checks.cpp
  store/watches.cpp
  store/wrong_results.cpp
  store/reopening.cpp
  store/repairs.cpp
  store/retention.cpp
  store/rollout.cpp
  store/rulings.cpp
  store/sign_ons.cpp
  store/sqlite.cpp
  store/submissions.cpp
  store/summaries.cpp
  store/transfer.cpp
  store/users.cpp)
traygrid_embed(traygrid_store schema_0008_grid ${PROJECT_SOURCE_DIR}/schema/0008_grid.sql)
traygrid_embed(traygrid_store schema_0009_integrity ${PROJECT_SOURCE_DIR}/schema/0009_integrity.sql)
traygrid_embed(traygrid_store schema_postgresql_0008_grid ${PROJECT_SOURCE_DIR}/schema/postgresql/0008_grid.sql)
traygrid_embed(traygrid_store schema_postgresql_0009_integrity
  ${PROJECT_SOURCE_DIR}/schema/postgresql/0009_integrity.sql)
target_link_libraries(traygrid_store
  PUBLIC traygrid_scheduler traygrid_release PRIVATE ICU::uc PostgreSQL::PostgreSQL SQLite::SQLite3)

add_executable(make-empty-database store/make_empty_database.cpp)
target_link_libraries(make-empty-database PRIVATE SQLite::SQLite3)
set_target_properties(make-empty-database PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB schema_scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.sql)
add_custom_command(
  OUTPUT empty.db
  COMMAND $<TARGET_FILE:make-empty-database> empty.db ${schema_scripts}
  DEPENDS make-empty-database ${schema_scripts}
  VERBATIM)

traygrid_library(traygrid_master
  activity/activity.cpp
  activity/census.cpp
  activity/change_log.cpp
  activity/forecast.cpp
  activity/full_disk.cpp
  backup/backup.cpp
  backup/backup_folder.cpp
  backup/blob_place.cpp
  backup/check.cpp
  backup/keys.cpp
  backup/restore.cpp
  blobs/blob_store.cpp
  blobs/blob_streams.cpp
  blobs/bucket_blobs.cpp
  blobs/bucket_opening.cpp
  blobs/s3/bucket.cpp
  blobs/s3/seal.cpp
  blobs/s3/settings.cpp
  blobs/s3/signer.cpp
  coordinator.cpp
  coordinator/core.cpp
  coordinator/core_checks.cpp
  coordinator/core_children.cpp
  coordinator/core_feeds.cpp
  coordinator/core_workers.cpp
  coordinator/meter.cpp
  coordinator/reporting.cpp
  coordinator/vetting.cpp
  data_folder.cpp
  fleet/fleet.cpp
  fleet/problems.cpp
  fleet/waiting_work.cpp
  fleet/waking.cpp
  followers.cpp
  front.cpp
  housekeeping/bucket_keeper.cpp
  housekeeping/housekeeper.cpp
  housekeeping/scrub.cpp
  http/admin_routes.cpp
  http/allowance.cpp
  http/archive_routes.cpp
  http/blob_access.cpp
  http/blob_routes.cpp
  http/bucket_routes.cpp
  http/call_routes.cpp
  http/client_routes.cpp
  http/download_routes.cpp
  http/gzip.cpp
  http/event_routes.cpp
  http/feed_routes.cpp
  http/fleet_routes.cpp
  http/form_routes.cpp
  http/graph_routes.cpp
  http/grid_routes.cpp
  http/job_routes.cpp
  http/live_routes.cpp
  http/message.cpp
  http/metrics_routes.cpp
  http/pack_routes.cpp
  http/page_routes.cpp
  http/portable_names.cpp
  http/release_routes.cpp
  http/report_routes.cpp
  http/router.cpp
  http/routes.cpp
  http/seats.cpp
  http/server.cpp
  http/sessions.cpp
  http/sign_on_routes.cpp
  http/steering_routes.cpp
  http/syntax.cpp
  http/tickets.cpp
  http/trusted_proxy.cpp
  http/user_routes.cpp
  http/usage_routes.cpp
  http/worker_routes.cpp
  http/zip_writer.cpp
  foreign_libraries.cpp
  installer.cpp
  invite_files.cpp
  master.cpp
  notify/courier.cpp
  notify/mail.cpp
  notify/messages.cpp
  notify/notifier.cpp
  notify/settings.cpp
  notify/targets.cpp
  people.cpp
  planner.cpp
  standby/blob_marks.cpp
  standby/shared_grid.cpp
  standby/standby.cpp
  standby/term.cpp
  tables/json_rows.cpp
  tables/result_file.cpp
  tables/tabulate.cpp
  tls/certificate_files.cpp
  tls/certificates.cpp
  tls/chooser.cpp
  tls/key_pair.cpp
  token_uses.cpp
  tokens.cpp)
traygrid_embed(traygrid_master empty_database ${CMAKE_CURRENT_BINARY_DIR}/empty.db)
traygrid_embed(traygrid_master join_script ${PROJECT_SOURCE_DIR}/deploy/join.sh)
traygrid_embed(traygrid_master api_description ${PROJECT_SOURCE_DIR}/schema/openapi.yaml)
traygrid_embed_folder(traygrid_master page_file ${CMAKE_CURRENT_SOURCE_DIR}/web *.html *.css *.js *.svg)
target_link_libraries(traygrid_master
  PUBLIC traygrid_store traygrid_client
  PRIVATE CURL::libcurl ICU::uc LibArchive::LibArchive OpenSSL::SSL pugixml::pugixml PkgConfig::zlib)

traygrid_program(traygrid-master traygrid_master main.cpp)
target_link_libraries(traygrid-master PRIVATE traygrid_command_line)
