#include "cli/release_commands.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/signing_key.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/text.hpp"
#include "common/crypto/ed25519.hpp"
#include "common/os/disk.hpp"
#include "common/program.hpp"
#include "common/release/installation.hpp"
#include "common/release/messages.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* certificate_name = "release.json";
constexpr std::uint64_t max_text_bytes = 1 << 20;

std::string read_text(const fs::path& file) {
  return decode_text(read_file(file, max_text_bytes), file.string());
}

// Calls `read`, and blames `file` for whatever goes wrong.
auto reading(const fs::path& file, std::string_view advice, auto read) {
  try {
    return read(read_text(file));
  } catch (const Error& error) {
    throw bad_input("{}: {}; {}", file.string(), error.what(), advice);
  }
}

release::Certificate read_certificate(const fs::path& file) {
  return reading(file, "'traygrid release sign' and 'keygen' write such files",
                 [](const std::string& text) { return from_json<release::Certificate>(text); });
}

void write_certificate(const fs::path& file, const release::Certificate& certificate) {
  write_file(file, to_json(certificate, json::Layout::indented) + '\n');
}

void upload_files(Session& session, const fs::path& folder, const release::Manifest& manifest) {
  BlobList names;
  for (const release::Entry& file : manifest.files) {
    if (!fs::exists(folder / file.name) || release::describe_file(folder, file.name).sha256 != file.sha256)
      throw bad_input("{} has changed since it was signed: sign the release again",
                      (folder / file.name).string());
    names.blobs.push_back(file.sha256);
  }
  const auto missing = session.post<BlobList>("/missing-blobs", names).blobs;
  for (const release::Entry& file : manifest.files) {
    if (std::ranges::count(missing, file.sha256) > 0)
      session.put_blob(file.sha256, read_file(folder / file.name));
  }
}

std::string releases_table(const release::Overview& overview) {
  std::vector<Cells> rows{{"VERSION", "PLATFORM", "STAGE", "CANARIES", "RUNNING", "REFUSED", "WHY"}};
  for (const release::ReleaseStatus& each : overview.releases) {
    rows.push_back({each.version, each.platform, name_of(each.stage),
                    fmt::format("{}/{}", each.passed, each.canaries), std::to_string(each.running),
                    std::to_string(each.refused), each.reason});
  }
  return format_table(rows);
}

std::string workers_table(const release::Overview& overview) {
  std::vector<Cells> rows{{"WORKER", "NAME", "VERSION", "NOTE"}};
  for (const release::WorkerVersion& each : overview.workers) {
    std::string note = each.obstacle;
    for (const release::Refusal& refusal : each.refusals)
      note += fmt::format("{}refused {}: {}", note.empty() ? "" : "; ", refusal.version, refusal.reason);
    rows.push_back({std::to_string(each.id.value), each.name, each.version, note});
  }
  return format_table(rows);
}

int print_overview(const Invocation& typed, const release::Overview& overview, bool with_workers) {
  if (typed.json) {
    print(to_json(overview, json::Layout::indented) + '\n');
    return exit_status::done;
  }
  print(fmt::format("Signing key: {}\n", overview.key.empty() ? "none yet" : overview.key));
  if (!overview.releases.empty()) print('\n' + releases_table(overview));
  if (with_workers && !overview.workers.empty()) print('\n' + workers_table(overview));
  return exit_status::done;
}

int change_stage(const Invocation& typed, std::string_view action) {
  release::check_version(typed.release.version);
  const std::string target = fmt::format("/releases/{}/{}", typed.release.version, action);
  return print_overview(
      typed, from_json<release::Overview>(connect(typed).call({.method = "POST", .target = target})), false);
}

}  // namespace

// Without the public half, only the handovers are lost, and a master that has seen them keeps them.
SigningKey read_key(const std::string& file) {
  SigningKey key = reading(file, "'traygrid release keygen' makes one", [](const std::string& pem) {
    return SigningKey{pem, {ed25519::public_key_of(pem)}};
  });
  if (!fs::exists(file + ".pub")) return key;
  const release::Keyring saved = read_certificate(file + ".pub").keyring;
  if (saved.key != key.keyring.key) throw bad_input("{0}.pub belongs to another key than {0}", file);
  return {key.secret, saved};
}

int command::release_keygen(const Invocation& typed) {
  const std::string& file = typed.release.key;
  if (fs::exists(file))
    throw bad_input("{} exists, and a key is never overwritten: choose another name", file);
  const std::string secret = ed25519::new_private_key();
  release::Keyring keyring{ed25519::public_key_of(secret)};
  if (typed.release.replaced_key) {
    const SigningKey old = read_key(*typed.release.replaced_key);
    keyring.handovers = old.keyring.handovers;
    keyring.handovers.push_back(release::hand_over(old.secret, keyring.key));
  }
  write_certificate(file + ".pub", {keyring});
  save_private_file(file, secret);
  print((typed.json ? to_json(keyring, json::Layout::indented) : keyring.key) + '\n');
  say("Keep {0} secret, and off the master. Tell the grid with 'traygrid release publish {0}.pub'", file);
  return exit_status::done;
}

int command::release_sign(const Invocation& typed) {
  const SigningKey key = read_key(typed.release.key);
  const fs::path folder = typed.release.path;
  release::Manifest manifest{release::version_of(folder),
                             typed.release.platform.value_or(release::platform_of(folder))};
  for (const std::string& name : release::worker_files(folder))
    manifest.files.push_back(release::describe_file(folder, name));
  const auto is_agent = [](const release::Entry& file) {
    return fs::path(file.name).stem() == "traygrid-agent";
  };
  if (std::ranges::none_of(manifest.files, is_agent))
    throw bad_input("{} holds no worker, for it has no bin/traygrid-agent", folder.string());
  write_certificate(folder / certificate_name, {key.keyring, release::sign(manifest, key.secret)});
  say("Signed {} for {}, with {}", manifest.version, manifest.platform,
      counted(std::ssize(manifest.files), "file"));
  if (typed.json) print(to_json(manifest, json::Layout::indented) + '\n');
  return exit_status::done;
}

int command::release_publish(const Invocation& typed) {
  const ReleaseOptions& options = typed.release;
  const fs::path file =
      fs::is_directory(options.path) ? fs::path(options.path) / certificate_name : fs::path(options.path);
  release::Publication publication{read_certificate(file)};
  publication.canaries = options.canaries.value_or(publication.canaries);
  if (options.soak) publication.soak = parse_duration(*options.soak);
  publication.new_trust = options.new_trust;
  Session session = connect(typed);
  if (publication.manifest)
    upload_files(session, file.parent_path(),
                 release::verify(*publication.manifest, publication.keyring.key));
  return print_overview(typed, session.post<release::Overview>("/releases", publication), false);
}

int command::release_status(const Invocation& typed) {
  return print_overview(typed, connect(typed).get<release::Overview>("/releases"), true);
}

int command::release_halt(const Invocation& typed) { return change_stage(typed, "halt"); }
int command::release_resume(const Invocation& typed) { return change_stage(typed, "resume"); }

}  // namespace traygrid::cli
