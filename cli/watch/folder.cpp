#include "cli/watch/folder.hpp"

#include <algorithm>
#include <array>

#include "cli/submit/writers.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/os/name_pattern.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli::watching {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// How long something must stay as it is, unless --settle says. A camera has no file open between two frames,
// and an empty file mostly holds a place.
constexpr Clock::duration quiet_when_marked = 1s;
constexpr Clock::duration quiet_of_file = 5s;
constexpr Clock::duration quiet_of_scan = 10s;
constexpr Clock::duration quiet_of_unknown_writers = 30s;
constexpr Clock::duration longest_quiet = 2min;
constexpr int quiet_per_pause = 3;
// A scan's files are looked at again once this part of its age has passed, so old scans cost little.
constexpr int looks_per_age = 10;

// What browsers, rsync's likes and download tools call a file until it is whole.
constexpr std::array<std::string_view, 9> temporary_endings{
    ".part", ".partial", ".filepart", ".crdownload", ".download", ".opdownload", ".aria2", ".tmp", ".temp"};

bool has_temporary_ending(std::string_view name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(temporary_endings,
                             [&](std::string_view ending) { return lower.ends_with(ending); });
}

// rsync writes NAME as .NAME.XXXXXX, and with --delay-updates into a folder .~tmp~.
bool is_temporary(const fs::path& file) {
  const std::string name = file.filename().string();
  return has_temporary_ending(name) || name_matches(".?*.??????", name) ||
         file.parent_path().filename() == ".~tmp~";
}

bool is_litter(const std::string& name) {
  return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || name == "lost+found" ||
         name.starts_with("._") || name.starts_with("~$") || name.ends_with('~');
}

bool contains_path(const fs::path& folder, const fs::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

Clock::duration usual_quiet(const Snapshot& snapshot) {
  return snapshot.is_folder || !snapshot.has_bytes ? quiet_of_scan : quiet_of_file;
}

// A writer that has paused once is given more time.
Clock::duration stretched(Clock::duration usual, const Sighting& sighting) {
  return std::clamp(quiet_per_pause * sighting.longest_pause, usual, longest_quiet);
}

// What had been quiet for long enough was complete, so its change is no pause but the start of a new version.
void note(Sighting& sighting, const Snapshot& snapshot) {
  const Clock::duration pause = std::exchange(sighting.looked_at, Clock::now()) - sighting.changed_at;
  if (snapshot.stamp == sighting.stamp) return;
  const bool was_complete = pause >= stretched(usual_quiet(snapshot), sighting);
  sighting.longest_pause = was_complete ? Clock::duration() : std::max(sighting.longest_pause, pause);
  sighting.changed_at = sighting.looked_at;
  sighting.stamp = snapshot.stamp;
  sighting.identity = snapshot.identity;
}

// Firefox holds the place of a download with an empty file, and aria2 writes to the final name.
std::optional<Wait> wait_for_download(const fs::path& path) {
  for (const std::string_view ending : temporary_endings) {
    const fs::path beside = fs::path(path) += ending;
    if (std::error_code absent; fs::exists(beside, absent))
      return Wait{fmt::format("{} lies beside it", beside.filename().string())};
  }
  return std::nullopt;
}

}  // namespace

Snapshot Snapshot::of(const fs::path& path) {
  Snapshot snapshot{.is_folder = fs::is_directory(path)};
  if (snapshot.is_folder) {
    for (const auto& entry :
         fs::recursive_directory_iterator(path, fs::directory_options::follow_directory_symlink)) {
      if (!entry.is_regular_file() || is_litter(entry.path().filename().string())) continue;
      snapshot.files.push_back(entry);
      if (is_temporary(entry)) snapshot.temporary_file = entry.path().filename().string();
    }
    std::ranges::sort(snapshot.files, {}, [](const fs::path& file) { return file.generic_string(); });
  } else {
    snapshot.files = {path};
  }
  Sha256 stamp;
  Sha256 identity;
  for (const fs::path& file : snapshot.files) {
    const FileStamp own = stamp_of(file).value_or(FileStamp());
    const std::string name = file.lexically_relative(path).generic_string();
    stamp.add(fmt::format("{}\n{}\n", name, own.text));
    identity.add(fmt::format("{}\n{}\n", name, own.identity()));
    snapshot.has_bytes = snapshot.has_bytes || fs::file_size(file) > 0;
  }
  snapshot.stamp = stamp.finish();
  snapshot.identity = identity.finish();
  return snapshot;
}

Folder::Folder(const WatchOptions& options, const fs::path& out)
    : path_(real_path(options.folder)), marker_(options.marker) {
  if (!out.empty()) out_ = (real_path(fs::absolute(out)) / "").parent_path();
  if (std::error_code absent; !fs::is_directory(options.folder, absent))
    throw bad_input("{} is no folder; the one to watch comes first, as in 'traygrid watch --help'",
                    options.folder);
  if (out_ == path_)
    throw bad_input("results would collide with their files: give --out a folder within or beside it");
  if (marker_ && Arrival{path_, "any"}.start_of(*marker_).empty())
    throw bad_input("--wait-for must begin with {{file}} or {{stem}}, as in '{{file}}.done'");
  if (options.settle) settle_ = parse_duration(*options.settle);
  for (const std::string& text : options.patterns) patterns_.push_back(parse_pattern(text));
  if (patterns_.empty()) patterns_.push_back({{"*"}});
}

// Under **, a folder would stand in for the files that are meant.
Folder::Pattern Folder::parse_pattern(const std::string& text) {
  Pattern pattern{.parts = split_text(text, '/'), .takes_files = !text.ends_with('/')};
  std::erase_if(pattern.parts, [](const std::string& part) { return part.empty() || part == "."; });
  if (pattern.parts.empty() || text.starts_with('/') || std::ranges::count(pattern.parts, "..") > 0)
    throw bad_input("--match '{}': a pattern names files within the folder, as '*.h5' does", text);
  pattern.takes_folders = !pattern.takes_files || std::ranges::count(pattern.parts, "**") == 0;
  if (pattern.parts.back() == "**") pattern.parts.emplace_back("*");
  return pattern;
}

// `within` is empty, or ends in a slash. A folder that has gone meanwhile, or is closed to us, has nothing.
void Folder::find(const Pattern& pattern, std::size_t part, const std::string& within,
                  std::set<std::string>& names) const {
  const std::string& wanted = pattern.parts[part];
  const bool any_depth = wanted == "**";
  const bool is_last = part + 1 == pattern.parts.size();
  if (any_depth) find(pattern, part + 1, within, names);
  std::error_code gone;
  for (const fs::directory_entry& entry :
       within.empty() ? fs::directory_iterator(path_) : fs::directory_iterator(path_ / within, gone)) {
    const std::string name = entry.path().filename().string();
    if (!name_matches(wanted, name) || is_litter(name) || entry.path() == out_) continue;
    if (has_temporary_ending(name) && !has_temporary_ending(wanted)) continue;
    const bool is_folder = entry.is_directory(gone);
    if (!is_last) {
      if (is_folder && !(any_depth && is_link(entry)))
        find(pattern, any_depth ? part : part + 1, within + name + '/', names);
    } else if (is_folder ? pattern.takes_folders && !contains_path(entry, out_)
                         : pattern.takes_files && entry.is_regular_file(gone)) {
      names.insert(within + name);
    }
  }
}

fs::path Folder::marker_of(const std::string& name) const {
  const Arrival arrival{path_, name};
  return (arrival.start_of(*marker_) / arrival.filled(*marker_)).lexically_normal();
}

void Folder::look() {
  std::set<std::string> names;
  for (const Pattern& pattern : patterns_) find(pattern, 0, "", names);
  for (const std::string& name : marker_ ? names : std::set<std::string>())
    names.erase(marker_of(name).lexically_relative(path_).generic_string());
  const Clock::time_point now = Clock::now();
  std::erase_if(sightings_, [&](const auto& each) { return !names.contains(each.first); });
  std::erase_if(companions_, [&](const auto& each) { return now - each.second.looked_at > 1h; });
  for (const std::string& name : names) {
    Sighting& sighting = sightings_[name];
    const std::string own_stamp = stamp_of(path_ / name).value_or(FileStamp()).text;
    const bool is_fresh = now - sighting.looked_at < (now - sighting.changed_at) / looks_per_age;
    if (std::exchange(sighting.own_stamp, own_stamp) == own_stamp && is_fresh) continue;
    try {
      note(sighting, Snapshot::of(path_ / name));
    } catch (const fs::filesystem_error&) {
      note(sighting, {.stamp = "unreadable"});  // Judging it will say why.
    }
  }
}

std::optional<Wait> Folder::wait_for(const std::string& name) {
  if (std::error_code absent; marker_ && !fs::exists(marker_of(name), absent))
    return Wait{fmt::format("{} is not there yet", marker_of(name).lexically_relative(path_).string())};
  return judge(path_ / name, sightings_.at(name));
}

std::optional<Wait> Folder::wait_for_companion(const Arrival& arrival, const fs::path& file) {
  if (!contains_path(path_, file) || contains_path(real_path(arrival.path()), file)) return std::nullopt;
  Sighting& sighting = companions_[file];
  note(sighting, Snapshot::of(file));
  std::optional<Wait> wait = judge(file, sighting);
  if (wait && !wait->reason.empty())
    wait->reason = fmt::format("it needs {}, and {}", file.string(), wait->reason);
  return wait;
}

std::optional<Wait> Folder::judge(const fs::path& path, Sighting& sighting) {
  const auto is_quiet = [&](Clock::duration usual) {
    const Clock::duration needed = settle_.value_or(marker_ ? quiet_when_marked : stretched(usual, sighting));
    return Clock::now() - sighting.changed_at >= needed;
  };
  if (!is_quiet(quiet_of_file)) return Wait();
  const Snapshot snapshot = Snapshot::of(path);
  note(sighting, snapshot);
  if (snapshot.files.empty()) return Wait{"it is an empty folder"};
  if (!snapshot.temporary_file.empty()) return Wait{fmt::format("it holds {}", snapshot.temporary_file)};
  if (auto wait = wait_for_download(path)) return wait;
  if (!is_quiet(usual_quiet(snapshot))) return Wait();

  bool is_certain = true;
  for (const fs::path& file : snapshot.files) {
    const Writers writers = writers_of(file.string());
    if (writers == Writers::some)
      return Wait{fmt::format("a program has {} open for writing", file.filename().string())};
    is_certain = is_certain && writers == Writers::none;
  }
  if (!is_certain && !settle_ && !marker_ && !std::exchange(has_warned_of_writers_, true)) {
    say("The system does not tell who has {} open, so such files must stay unchanged for {}; see --settle "
        "and --wait-for",
        path.string(), format_duration(quiet_of_unknown_writers));
  }
  return is_certain || is_quiet(quiet_of_unknown_writers) ? std::nullopt : std::optional(Wait());
}

bool Folder::is_unchanged(const std::string& name) const {
  const auto is_written = [](const fs::path& file) { return writers_of(file.string()) == Writers::some; };
  const Snapshot snapshot = Snapshot::of(path_ / name);
  return snapshot.stamp == sightings_.at(name).stamp && std::ranges::none_of(snapshot.files, is_written);
}

}  // namespace traygrid::cli::watching
