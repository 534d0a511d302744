#include <CLI/CLI.hpp>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/command_line.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/program.hpp"
#include "common/text/quantities.hpp"
#include "master/backup/backup.hpp"
#include "master/backup/check.hpp"
#include "master/backup/restore.hpp"
#include "master/master.hpp"
#include "master/standby/shared_grid.hpp"
#include "master/store/postgres/login.hpp"
#include "master/tls/certificate_files.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

// The options as they are typed.
struct Options {
  MasterSettings plain;  // Those that need no parsing.
  std::string data;
  std::string lease_timeout = "20s";
  std::string keep = "30d";
  std::string upload_grace = "1d";
  std::optional<std::string> quota;
  std::vector<std::string> shares;
  std::optional<std::string> sign_on_secret;
  std::string sign_on_header = "Remote-User";
  notify::Options notices;
  std::string backup;
  std::string checked;
  std::optional<std::string> mend_from;
  bool end_with_parent = false;
};

void add_options(CLI::App& app, Options& typed) {
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return app.add_option(flag, target, help)->type_name(value);
  };
  add("--data", typed.data, "DIR", "Where jobs, results and keys live [~/.local/share/traygrid/master]");
  add("--database", typed.plain.database, "URL",
      "Keep jobs in PostgreSQL, as postgresql://USER@HOST/NAME; a second master there stands by [SQLite]");
  add("--listen", typed.plain.listen, "HOST:PORT",
      "Where to serve; 0.0.0.0:7447 for the whole lab [127.0.0.1:7447]");
  add("--url", typed.plain.urls, "URL", "How others reach this master; may be repeated [from --listen]");
  add("--lease-timeout", typed.lease_timeout, "TIME", "How long a silent worker keeps its packs [20s]");
  auto* certificate = add("--cert", typed.plain.certificate, "FILE",
                          "Your own TLS certificate chain, in PEM; a renewal is picked up");
  add("--key", typed.plain.key, "FILE", "Its private key")->needs(certificate);
  certificate->needs("--key");
  add("--share", typed.shares, "DIR",
      "For a grid on one machine: let any job name inputs under this folder by path");
  add("--sandbox", typed.plain.sandbox, "on|off", "Whether apps check and plan their jobs in a sandbox [on]")
      ->check(CLI::IsMember({"on", "off"}).description(""));
  add("--checks", typed.plain.checks, "on|off", "Whether idle machines check each other's results [on]")
      ->check(CLI::IsMember({"on", "off"}).description(""));
  add("--keep", typed.keep, "TIME", "How long a job stays once its owner has fetched it [30d]");
  add("--upload-grace", typed.upload_grace, "TIME", "How long an upload stays if no job names it [1d]");
  add("--quota", typed.quota, "SIZE", "How much each user may store [no limit]");
  add("--sign-on-secret", typed.sign_on_secret, "FILE",
      "Let in whom a reverse proxy names, if it sends the secret in this file [no single sign-on]");
  add("--sign-on-header", typed.sign_on_header, "NAME", "The header in which it names them [Remote-User]")
      ->needs("--sign-on-secret");
  add("--max-connections", typed.plain.max_connections, "N", "How many connections to hold at once [32768]")
      ->check(CLI::Range(32, 1'000'000).description(""));
  app.add_flag("--end-with-parent", typed.end_with_parent)->group("");
  app.add_flag("--throwaway", typed.plain.is_throwaway)->group("");
  app.add_flag("--no-apps", typed.plain.needs_no_apps)->group("");
}

void add_bucket_options(CLI::App& app, s3::Options& typed) {
  const auto add = [&](const char* flag, std::string& target, const char* value, const char* help) {
    app.add_option(flag, target, help)->type_name(value)->group("Blobs in a bucket");
  };
  add("--blobs", typed.address, "s3://BUCKET[/PREFIX]",
      "Keep inputs and results there, and not in --data. With --database, also a folder that masters share");
  add("--s3-endpoint", typed.endpoint, "URL",
      "The store [AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, or Amazon's]");
  add("--s3-public-endpoint", typed.public_endpoint, "URL",
      "How workers and clients reach it [the same way]");
  add("--s3-region", typed.credentials.region, "NAME", "The bucket's [AWS_REGION, or us-east-1]");
  add("--s3-ca-bundle", typed.ca_bundle, "FILE", "More authorities to trust for the store [AWS_CA_BUNDLE]");
  add("--s3-access-key", typed.credentials.access_key, "KEY", "Best put in --config [AWS_ACCESS_KEY_ID]");
  add("--s3-secret-key", typed.credentials.secret_key, "KEY", "Likewise [AWS_SECRET_ACCESS_KEY]");
  add("--s3-session-token", typed.credentials.session_token, "TOKEN", "Likewise [AWS_SESSION_TOKEN]");
}

void add_notice_options(CLI::App& app, notify::Options& typed) {
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    return app.add_option(flag, target, help)->type_name(value)->group("Notices of jobs that have ended");
  };
  add("--notify-url", typed.url_prefixes, "PREFIX",
      "Let jobs notify webhooks under this URL, which users get to see; may be repeated [none]");
  add("--notify-mail", typed.mail, "DOMAIN|ADDRESS", "Let jobs send mail there; may be repeated [none]");
  add("--notify-retry", typed.retry_for, "TIME", "How long a notice that fails is tried again [1d]");
  add("--notify-ca-bundle", typed.ca_bundle, "FILE", "More authorities to trust for webhooks and mail");
  add("--mail-server", typed.mail_server, "HOST[:PORT]", "The server that takes the mail");
  add("--mail-from", typed.mail_from, "ADDRESS", "The mail's sender");
  add("--mail-tls", typed.mail_tls, "starttls|implicit|off",
      "How mail is encrypted [starttls; implicit on port 465; off for localhost without a login]")
      ->check(CLI::IsMember({"starttls", "implicit", "off"}).description(""));
  add("--mail-login", typed.mail_login, "FILE", "A file of two lines: the user and the password");
}

CLI::App* add_backup_command(CLI::App& app, const char* name, const char* help, Options& typed) {
  CLI::App* command = app.add_subcommand(name, help)->fallthrough();
  command->add_option("backup", typed.backup, "The backup's folder")->type_name("DIR")->required();
  return command->footer(
      fmt::format("Example:\n  traygrid-master {} /mnt/safe/grid --data /srv/traygrid", name));
}

void add_check_command(CLI::App& app, Options& typed) {
  CLI::App* command =
      app.add_subcommand("check", "Verify a data folder, also while a master serves, or a backup")
          ->fallthrough();
  command->add_option("folder", typed.checked, "The data folder or the backup [--data]")->type_name("DIR");
  command->add_option("--mend-from", typed.mend_from, "Replace damaged blobs and keys by this backup's")
      ->type_name("DIR");
  command->footer("Example:\n  traygrid-master check /srv/traygrid --mend-from /mnt/safe/grid");
}

MasterSettings settings_of(const Options& typed) {
  MasterSettings settings = typed.plain;
  const std::string& data = typed.checked.empty() ? typed.data : typed.checked;
  settings.data = fs::absolute(data.empty() ? data_folder() / "master" : fs::path(data));
  settings.shares.assign(typed.shares.begin(), typed.shares.end());
  settings.lease_timeout = parse_duration(typed.lease_timeout);
  if (settings.lease_timeout < std::chrono::seconds(1)) throw bad_input("--lease-timeout must be 1s or more");
  settings.keep = parse_duration(typed.keep);
  settings.upload_grace = parse_duration(typed.upload_grace);
  if (typed.quota) settings.quota_bytes = parse_size(*typed.quota);
  if (!settings.database.empty()) store::postgres::describe(settings.database);  // Refuses a malformed one.
  settings.blob_folder = settings.data / "blobs";
  if (const std::string& blobs = settings.bucket.address;
      !blobs.empty() && blobs.find(':') == std::string::npos) {
    if (settings.database.empty())
      throw bad_input("--blobs: write it as s3://BUCKET; a folder needs --database");
    settings.blob_folder = fs::absolute(std::exchange(settings.bucket.address, ""));
  }
  settings.bucket = s3::with_environment(settings.bucket);
  return settings;
}

// A database's URL may hold a password, so neither the list of processes nor an error shows it.
std::optional<int> parse_discreetly(CLI::App& app, int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  std::vector<char*> pointers;
  for (int i = 0; i < argc; ++i) {
    pointers.push_back(words[i].data());
    const auto place = words[i].find("://", words[i].find("postgres"));
    if (place != std::string::npos) std::fill(argv[i] + place, argv[i] + words[i].size(), '.');
  }
  try {
    return parse_server_options(app, argc, pointers.data());
  } catch (const Error& error) {
    std::string message = error.what();
    for (int i = 0; i < argc; ++i) {
      if (words[i] != argv[i]) message = replace_all(message, words[i].substr(words[i].find("://")), "...");
    }
    throw Error(error.kind(), message);
  }
}

// False if damage remains.
bool run_command(const std::string& name, const MasterSettings& settings, const Options& typed,
                 const std::stop_token& stop) {
  if (name == "move") return move_grid(settings, stop);
  if (name == "check") return check(settings, typed.mend_from, stop);
  const fs::path backup = fs::absolute(typed.backup);
  return name == "backup" ? back_up(settings, backup, stop) : restore(backup, settings, stop);
}

int run(int argc, char** argv) {
  Options typed;
  CLI::App app("Keeps a lab's jobs and hands their packs to workers.", "traygrid-master");
  app.require_subcommand(0, 1);
  add_options(app, typed);
  add_bucket_options(app, typed.plain.bucket);
  add_notice_options(app, typed.notices);
  add_backup_command(app, "backup", "Copy the data folder, also while a master serves", typed);
  add_backup_command(app, "restore", "Make a data folder from a backup, or give one its database back",
                     typed);
  add_check_command(app, typed);
  app.add_subcommand("move", "Bring a stopped master's grid from SQLite into an empty --database")
      ->fallthrough()
      ->footer(
          "Example:\n  traygrid-master move --data /srv/traygrid --database postgresql://traygrid@db/grid");
  app.footer("Example:\n  traygrid-master --data /srv/traygrid --listen 0.0.0.0:7447");
  if (const auto status = parse_discreetly(app, argc, argv)) return *status;

  MasterSettings settings = settings_of(typed);
  if (typed.sign_on_secret && app.get_subcommands().empty())
    settings.proxy.emplace(*typed.sign_on_secret, typed.sign_on_header);
  files_must_last = !settings.is_throwaway;
  if (app.get_subcommands().empty()) reserve_hang_up_for_certificates();
  const std::stop_token stop = stop_token_of_process(typed.end_with_parent);
  if (app.get_subcommands().empty()) {
    settings.notices = notify::settings_of(typed.notices);
    run_master(settings, stop);
    return exit_status::done;
  }
  const bool whole = run_command(app.get_subcommands().front()->get_name(), settings, typed, stop);
  return whole ? exit_status::done : exit_status::failed;
}

}  // namespace
}  // namespace traygrid

int main(int argc, char** argv) {
  return traygrid::run_program("traygrid-master", [&] { return traygrid::run(argc, argv); });
}
