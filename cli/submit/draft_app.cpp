#include <algorithm>
#include <charconv>
#include <mutex>
#include <set>

#include "cli/submit/draft.hpp"
#include "cli/submit/origin.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/protocol/output_of.hpp"
#include "kernels/host/app.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

// Apps know only '/' between folders.
std::string with_slashes(const Option& option, std::string text) {
  if (option.names_files()) std::ranges::replace(text, static_cast<char>(fs::path::preferred_separator), '/');
  return text;
}

// What is not of the option's type stays text, for `complete_params` to refuse.
Value typed_value(const Option& option, const std::string& text) {
  if (std::vector<std::string> names = split_text(text, '\0'); names.size() > 1) return names;
  if (option.type == Option::Type::flag) return true;
  if (option.type != Option::Type::number && option.type != Option::Type::integer) return text;
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number);
  return error == std::errc{} && stop == end ? Value(number) : Value(text);
}

fs::path full_path(const std::string& name) {
  const fs::path path = fs::absolute(local_path(name)).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

// The deepest folder that has all of `paths` under it.
fs::path common_folder(const std::vector<fs::path>& paths) {
  fs::path folder = paths.front().parent_path();
  for (const fs::path& path : paths) {
    if (path.root_name() != folder.root_name())
      throw bad_input("{} and {} lie on different drives: put the job's files on one", paths.front().string(),
                      path.string());
    while (*path.parent_path().lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

std::vector<std::string*> file_params(const AppDescription& app, Params& params,
                                      const std::map<fs::path, std::string>& files) {
  std::vector<std::string*> found;
  for (const Option& option : app.options) {
    Value* value = params.contains(option.name) ? &params.at(option.name) : nullptr;
    if (auto* names = std::get_if<std::vector<std::string>>(value); names && option.takes_several_files()) {
      for (std::string& name : *names) {
        if (!OutputOf::parse(name)) found.push_back(&name);
      }
    }
    auto* text = std::get_if<std::string>(value);
    if (text == nullptr || text->empty() || OutputOf::parse(*text)) continue;
    const std::string file = text->substr(0, text->find(":/", 2));  // FILE:/path names a part of a file.
    if (option.type == Option::Type::file ||
        (option.type == Option::Type::file_or_text &&
         (files.contains(full_path(*text)) || files.contains(full_path(file)))))
      found.push_back(text);
  }
  return found;
}

// A plug-in's code runs only on workers, so its files are just those that its options name.
std::vector<std::string> named_files(const AppDescription& app, Params params) {
  std::vector<std::string> names;
  for (const std::string* name : file_params(app, params, {})) {
    open_local_file(*name);  // Refuses a folder, and what cannot be read.
    names.push_back(*name);
  }
  return names;
}

// This machine's files, for a check that ends where it first asks for a result of another job.
class FilesUntilGrid final : public Files {
 public:
  struct Reached {};  // It is no Error, so that the app lets it through.

  bool is_file(const std::string& name) const override { return local_.is_file(here(name)); }
  bool is_folder(const std::string& name) const override { return local_.is_folder(here(name)); }
  std::vector<std::string> list(const std::string& folder) const override {
    return local_.list(here(folder));
  }
  std::unique_ptr<Source> open(const std::string& name) const override {
    auto source = local_.open(here(name));
    const std::scoped_lock lock(mutex_);
    opened_.insert(name);
    return source;
  }
  std::string full_name(const std::string& name) const override { return local_.full_name(here(name)); }
  std::string working_folder() const override { return local_.working_folder(); }

  std::set<std::string> opened() const { return opened_; }

 private:
  static std::string here(const std::string& name) {
    if (OutputOf::parse(name)) throw Reached();
    return name;
  }

  LocalFiles local_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> opened_;
};

// Where the grid must finish the check, the job has the files that were read so far, and those that it names.
std::vector<std::string> files_needed_by(const Library& app, const Params& params) {
  const FilesUntilGrid files;
  std::set<std::string> names;
  try {
    std::vector<std::string> checked = App(app).check(params, files);
    if (std::erase_if(checked, [](const auto& name) { return OutputOf::parse(name).has_value(); }) == 0)
      return checked;
    names.insert(checked.begin(), checked.end());
  } catch (const FilesUntilGrid::Reached&) {
    names = files.opened();
  }
  for (const Option& option : app.traits.app.options) {
    if (!option.names_files() || !params.contains(option.name)) continue;
    for (const std::string& name : file_names(params, option.name)) {
      if (name.empty() || OutputOf::parse(name)) continue;
      const std::string file = name.substr(0, name.find(":/", 2));
      if (files.is_folder(file)) {
        std::ranges::copy(files.list(file), std::inserter(names, names.end()));
      } else if (option.type == Option::Type::file || files.is_file(file)) {
        files.open(file);
      }
    }
  }
  names.merge(files.opened());
  return {names.begin(), names.end()};
}

}  // namespace

Params app_params(const JobOptions& options, const AppDescription& app, Params params) {
  if (options.array || options.table || !options.inputs.empty() || !options.argv.empty()) {
    throw bad_input(
        "{} finds its own files and cuts its own packs: --array, --table, --input and -- are for commands",
        options.app);
  }
  for (const Option& option : app.options) {
    const auto typed = options.app_options.find(option.name);
    if (typed != options.app_options.end())
      params[option.name] = typed_value(option, with_slashes(option, typed->second));
  }
  return complete_params(app, std::move(params));
}

// The job's files keep their places relative to each other, so that one can still refer to another on a
// worker.
void draft_app(const JobOptions& options, Submission& job) {
  const auto app = options.plugin ? std::nullopt : std::optional(built_in_app(options.app));
  const AppDescription description = app ? app->traits.app : *options.plugin;
  job.app = job.name = description.name;
  for (const Option& option : description.options) {
    const auto typed = options.app_options.find(option.name);
    if (typed == options.app_options.end()) continue;
    const std::vector<std::string> names = split_text(typed->second, '\0');
    for (const std::string& name : names) {
      if (option.names_files()) add_to_origin(job, "params." + option.name, name);
    }
    if (!option.positional || names.front().empty()) continue;
    job.name += ' ' + full_path(names.front()).filename().string();
    if (names.size() > 1) job.name += fmt::format(" and {} more", names.size() - 1);
  }
  job.params = app_params(options, description, std::move(job.params));

  std::map<fs::path, std::string> files;
  std::vector<fs::path> paths;
  const auto needed = app ? files_needed_by(*app, job.params) : named_files(description, job.params);
  for (const std::string& name : needed) {
    const std::string& first = files.try_emplace(paths.emplace_back(full_path(name)), name).first->second;
    if (!fs::equivalent(local_path(first), local_path(name))) {
      throw bad_input("{} and {} are two files under one name, as '..' follows a link: give their real paths",
                      first, name);
    }
  }
  const std::vector<std::string*> named = file_params(description, job.params, files);
  for (const std::string* param : named) paths.push_back(full_path(*param));
  if (paths.empty()) return;

  const fs::path root = common_folder(paths);
  if (const std::string here = LocalFiles().working_folder(); json::can_carry(root.string() + here)) {
    job.inputs_folder = LocalFiles().full_name(root.string());
    job.working_folder = here;
  }
  for (std::string* param : named) *param = full_path(*param).lexically_relative(root).generic_string();
  for (const auto& [path, name] : files) {
    job.inputs.push_back({.name = path.lexically_relative(root).generic_string(),
                          .path = fs::canonical(local_path(name)).string()});
  }
}

}  // namespace traygrid::cli
