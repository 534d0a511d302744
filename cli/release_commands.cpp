// traygrid release: signing needs no master, and the rest needs an admin's login.

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/signing_key.hpp"
#include "common/base/text.hpp"
#include "common/crypto/ed25519.hpp"
#include "common/os/disk.hpp"
#include "common/release/installation.hpp"
#include "common/release/messages.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* certificate_name = "release.json";
constexpr std::uint64_t max_text_bytes = 1 << 20;

struct ReleaseOptions {
  std::string key;
  std::optional<std::string> replaced_key;
  std::string path;
  std::optional<std::string> platform;
  std::optional<std::string> soak;
  std::optional<int> canaries;
  bool new_trust = false;
};

// Calls `read`, and blames `file` for whatever goes wrong.
auto reading(const fs::path& file, std::string_view advice, auto read) {
  return blaming(
      file.string(), [&] { return read(decode_text(read_file(file, max_text_bytes), file.string())); },
      advice);
}

release::Certificate read_certificate(const fs::path& file) {
  return reading(file, "'traygrid release sign' and 'keygen' write such files",
                 [](const std::string& text) { return from_json<release::Certificate>(text); });
}

void write_certificate(const fs::path& file, const release::Certificate& certificate) {
  write_file(file, json_document(certificate));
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

void print_overview(const Invocation& typed, const release::Overview& overview, bool with_workers) {
  if (typed.json) return print_json(overview);
  print(fmt::format("Signing key: {}\n", overview.key.empty() ? "none yet" : overview.key));
  if (!overview.releases.empty()) print('\n' + releases_table(overview));
  if (with_workers && !overview.workers.empty()) print('\n' + workers_table(overview));
}

void change_stage(const Invocation& typed, const std::string& version, std::string_view action) {
  release::check_version(version);
  print_overview(
      typed, connect(typed).post<release::Overview>(fmt::format("/releases/{}/{}", version, action)), false);
}

void make_key(const Invocation& typed, const ReleaseOptions& options) {
  const std::string& file = options.key;
  if (fs::exists(file))
    throw bad_input("{} exists, and a key is never overwritten: choose another name", file);
  const std::string secret = ed25519::new_private_key();
  release::Keyring keyring{ed25519::public_key_of(secret)};
  if (options.replaced_key) {
    const SigningKey old = read_key(*options.replaced_key);
    keyring.handovers = old.keyring.handovers;
    keyring.handovers.push_back(release::hand_over(old.secret, keyring.key));
  }
  write_certificate(file + ".pub", {keyring});
  save_private_file(file, secret);
  print(typed.json ? json_document(keyring) : keyring.key + '\n');
  say("Keep {0} secret, and off the master. Tell the grid with 'traygrid release publish {0}.pub'", file);
}

void sign_release(const Invocation& typed, const ReleaseOptions& options) {
  const SigningKey key = read_key(options.key);
  const fs::path folder = options.path;
  release::Manifest manifest{release::version_of(folder),
                             options.platform.value_or(release::platform_of(folder))};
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
  if (typed.json) print_json(manifest);
}

void publish_release(const Invocation& typed, const ReleaseOptions& options) {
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
  print_overview(typed, session.post<release::Overview>("/releases", publication), false);
}

void show_releases(const Invocation& typed) {
  print_overview(typed, connect(typed).get<release::Overview>("/releases"), true);
}

void halt_release(const Invocation& typed, const std::string& version) {
  change_stage(typed, version, "halt");
}

void resume_release(const Invocation& typed, const std::string& version) {
  change_stage(typed, version, "resume");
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

void add_release_commands(const Subcommand& traygrid) {
  const Subcommand release =
      traygrid.add_group("release", "Sign and publish updates of the worker", {"traygrid release status"});
  const OptionRules required{.required = true};

  const Subcommand keygen =
      release.add("keygen", "Make a signing key", {"traygrid release keygen release.key"});
  ReleaseOptions& keys = keygen.runs(make_key);
  keygen.option("key", &keys.key, "FILE", "Where it goes; its public half goes to FILE.pub", required);
  keygen.option("--replaces", &keys.replaced_key, "FILE", "The present key, which signs its trust over");

  const Subcommand sign =
      release.add("sign", "Sign the worker in an unpacked tarball",
                  {"traygrid release sign traygrid-1.2.0-linux-x86_64 --key release.key"});
  ReleaseOptions& signing = sign.runs(sign_release);
  sign.option("folder", &signing.path, "DIR", "It gets a release.json", required);
  sign.option("--key", &signing.key, "FILE", "The signing key", required);
  sign.option("--platform", &signing.platform, "NAME", "What it runs on [as its programs show]");

  const Subcommand publish =
      release.add("publish", "Offer a signed release to the workers (admins only)",
                  {"traygrid release publish traygrid-1.2.0-linux-x86_64 --canaries 5"});
  ReleaseOptions& offer = publish.runs(publish_release);
  publish.option("release", &offer.path, "PATH", "A signed folder, or a key's .pub file", required);
  publish.option("--canaries", &offer.canaries, "N", "How many workers go first [3]");
  publish.option("--soak", &offer.soak, "TIME", "How long they run it before the others follow [15m]");
  publish.flag("--new-trust", &offer.new_trust,
               "Replace a lost key; each worker must then be told to trust the new one");

  release
      .add("status", "Show how far each release has come (admins only)", {"traygrid release status --json"})
      .runs(show_releases);
  const Subcommand halt =
      release.add("halt", "Give a release to no more workers (admins only)", {"traygrid release halt 1.2.0"});
  halt.option("version", &halt.runs(halt_release), "VERSION", "The release", required);
  const Subcommand resume =
      release.add("resume", "Let a halted release go on (admins only)", {"traygrid release resume 1.2.0"});
  resume.option("version", &resume.runs(resume_release), "VERSION", "The release", required);
}

}  // namespace traygrid::cli
