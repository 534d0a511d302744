#include "cli/plugins/commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/login.hpp"
#include "cli/plugins/trial.hpp"
#include "cli/results/out_folder.hpp"
#include "cli/signing_key.hpp"
#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/program.hpp"
#include "common/release/installation.hpp"
#include "common/text/quantities.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::embedded {
std::optional<std::string_view> plugin_template(std::string_view relative_path);
}

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using plugin::Finding;

constexpr std::array template_files{"CMakeLists.txt", "app.cpp", "kernels.cl", "example.txt"};
constexpr std::chrono::seconds listing_patience{5};

bool is_built_in(const std::string& name) {
  static const std::vector<AppDescription> apps = describe_apps();
  return name == command_app().name || std::ranges::count(apps, name, &AppDescription::name) > 0;
}

plugin::Traits traits_of(const fs::path& library, const std::stop_token& stop) {
  try {
    const plugin::TrialReport report = try_plugin(library, {}, stop);
    if (!report.confined) say_line("warning: no sandbox can be had here, so the plug-in is run without one");
    plugin::check_traits(report.traits);
    return report.traits;
  } catch (const std::runtime_error& error) {
    throw bad_input("{}: {}", library.string(), error.what());
  }
}

void print_report(const plugin::TrialReport& report) {
  std::vector<Cells> rows{{"PATH", "DEVICE", "RESULT", "NOTE"}};
  for (const plugin::PathReport& path : report.paths)
    rows.push_back({name_of(path.backend), path.device, name_of(path.finding), path.note});
  print(format_table(rows));
  for (const auto& [name, figure] : report.figures) say("{}: {}", name, figure);
  for (const std::string& warning : report.warnings) say("warning: {}", warning);
  say("Compared {}", counted(report.packs, "pack"));
}

void new_plugin(const Invocation& typed, const std::string& name) {
  plugin::check_name(name);
  if (is_built_in(name)) throw bad_input("'{}' is a built-in app: choose another name", name);
  const fs::path folder = typed.out.empty() ? name : typed.out;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw bad_input("{} exists, and nothing is overwritten: choose another name, or --out", folder.string());
  fs::create_directories(folder);
  for (const char* file : template_files) {
    const std::string text = replace_all(embedded::plugin_template(file).value(), "@name@", name);
    write_file(folder / file,
               replace_all(text, "@installation@", release::own_installation().generic_string()));
  }
  say("Made the plug-in {} in the folder {}. There, build it and try it:", name, folder.string());
  say_line("  cmake -S . -B build && cmake --build build");
  say_line("  traygrid app test . example.txt --out results");
}

int test_plugin(const Invocation& typed) {
  JobOptions options = typed.job_options;
  if (!options.plugin) options.plugin = describe_plugin(typed);
  options.app = options.plugin->name;
  const Submission job = draft_job(options);
  if (!typed.out.empty()) prepare_out_folder(typed.out);
  try {
    const TrialOptions trial{plugin::Rehearsal{job.params, job.inputs}, job.timeout, typed.out};
    const plugin::TrialReport report = try_plugin(find_library(typed.plugin), trial, typed.stop);
    typed.json ? print_json(report) : print_report(report);
    if (report.packs == 0) throw PluginFailure("the job has no packs, so nothing was compared");
    const bool is_sound = std::ranges::none_of(report.paths, [](const plugin::PathReport& path) {
      return path.finding == Finding::differs || path.finding == Finding::failed;
    });
    return is_sound ? exit_status::done : exit_status::failed;
  } catch (const PluginFailure& failure) {
    say("traygrid: {}", failure.what());
    return exit_status::failed;
  }
}

void publish_plugin(const Invocation& typed, const std::string& key_file) {
  const fs::path library = find_library(typed.plugin);
  if (fs::file_size(library) > max_blob_bytes)
    throw bad_input("{} is larger than {}: strip it", library.string(), format_size(max_blob_bytes));
  const std::string bytes = read_file(library);
  const plugin::Manifest manifest{
      traits_of(library, typed.stop), release::own_platform(), {sha256(bytes), bytes.size()}};
  const SigningKey key = read_key(key_file);
  const plugin::Certificate certificate{key.keyring, plugin::sign(manifest, key.secret)};

  Session session = connect(typed);
  session.put_blob(manifest.library.sha256, bytes);
  const auto app = session.post<AppDescription>("/apps", certificate);
  std::vector<std::string> backends;
  std::ranges::transform(manifest.backends, std::back_inserter(backends),
                         [](Backend backend) { return name_of(backend); });
  say("Published version {} of {}, for {}", app.version, app.name, fmt::join(backends, ", "));
  if (typed.json) print_json(app);
}

void withdraw_plugin(const Invocation& typed, const std::string& name) {
  plugin::check_name(name);
  const auto app =
      from_json<AppDescription>(connect(typed).call({.method = "DELETE", .target = "/apps/" + name}));
  say("Withdrew {}. The jobs that have it go on", app.name);
  if (typed.json) print_json(app);
}

}  // namespace

std::vector<AppDescription> published_plugins(const Invocation& typed) {
  if (!find_access()) return {};
  const std::string page = connect(typed).call({.target = "/apps", .patience = listing_patience});
  std::vector<AppDescription> apps = from_json<Page<AppDescription>>(page).items;
  std::erase_if(apps, [](const AppDescription& app) { return is_built_in(app.name); });
  return apps;
}

AppDescription describe_plugin(const Invocation& typed) {
  return traits_of(find_library(typed.plugin), typed.stop).app;
}

void add_plugin_commands(const Subcommand& traygrid) {
  Invocation& typed = traygrid.typed;
  const Subcommand app = traygrid.add_group("app", "Make, test and publish a plug-in: an app of your own",
                                            {"traygrid app new blur"});
  const OptionRules required{.required = true};
  const char* const library = "NAME.plugin.so, or a folder with that in it or in its build/";

  const Subcommand fresh =
      app.add("new", "Start a plug-in from a working example", {"traygrid app new blur"});
  fresh.option("name", &fresh.runs(new_plugin), "NAME", "What the app is called", required);
  fresh.option("--out", &typed.out, "DIR", "The folder to make [NAME]");

  const Subcommand test = app.add("test", "Run a plug-in's job on each compute path here, and compare them",
                                  {"traygrid app test blur blur/example.txt --factor 2 --out results"});
  test.runs(test_plugin);
  test.option("plug-in", &typed.plugin, "PATH", library, required);
  test.option("--out", &typed.out, "DIR", "Where the job's outputs go");
  test.takes_job_option("timeout");

  const Subcommand publish = app.add("publish", "Sign a plug-in and give it to the grid (admins only)",
                                     {"traygrid app publish blur --key release.key"});
  publish.option("plug-in", &typed.plugin, "PATH", library, required);
  publish.option("--key", &publish.runs(publish_plugin), "FILE",
                 "The grid's signing key, from 'traygrid release keygen'", required);

  const Subcommand withdraw =
      app.add("withdraw", "Take no more jobs for a plug-in (admins only)", {"traygrid app withdraw blur"});
  withdraw.option("name", &withdraw.runs(withdraw_plugin), "NAME", "The app", required);
}

}  // namespace traygrid::cli
