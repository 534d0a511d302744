#include "worker/runner/app/unpack.hpp"

#include <archive_entry.h>

#include <algorithm>
#include <clocale>

#include "common/base/error.hpp"
#include "common/os/entries.hpp"
#include "common/os/host.hpp"
#include "common/os/storable.hpp"
#include "common/software_archive.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/core/grid_files.hpp"
#include "worker/runner/core/process.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/runner/core/software.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_unpacked_bytes = std::uint64_t{200} << 30;
constexpr int max_entries = 2'000'000;
constexpr std::uint64_t read_bytes = 1 << 20;
constexpr std::size_t shown_error_bytes = 1000;
constexpr std::chrono::minutes conda_unpack_patience{30};
const bool on_windows = os_name() == "windows";
// On Windows, libarchive's locale cannot be set from here.
const auto name_of_entry = on_windows ? archive_entry_pathname_utf8 : archive_entry_pathname;
const auto linked_name_of_entry = on_windows ? archive_entry_hardlink_utf8 : archive_entry_hardlink;

// Hands a source to libarchive, which a ZIP file makes seek.
struct Feed {
  const Source& source;
  std::uint64_t offset = 0;
  std::string piece;
  std::exception_ptr failure;

  static la_ssize_t read(archive* /*reader*/, void* self, const void** bytes) {
    Feed& feed = *static_cast<Feed*>(self);
    try {
      feed.piece.resize(std::min(read_bytes, feed.source.size() - feed.offset));
      feed.source.read(feed.offset, std::as_writable_bytes(std::span(feed.piece)));
    } catch (const std::exception&) {
      feed.failure = std::current_exception();
      return ARCHIVE_FATAL;
    }
    feed.offset += feed.piece.size();
    *bytes = feed.piece.data();
    return std::ssize(feed.piece);
  }

  static la_int64_t seek(archive* /*reader*/, void* self, la_int64_t distance, int whence) {
    Feed& feed = *static_cast<Feed*>(self);
    const std::uint64_t from = whence == SEEK_CUR ? feed.offset : 0;
    feed.offset = std::min((whence == SEEK_END ? feed.source.size() : from) + distance, feed.source.size());
    return static_cast<la_int64_t>(feed.offset);
  }
};

Archive open_archive(Feed& feed) {
  Archive reader = software_reader();
  if (on_windows) archive_read_set_format_option(reader.get(), "tar", "hdrcharset", "UTF-8");
  archive_read_set_read_callback(reader.get(), Feed::read);
  archive_read_set_seek_callback(reader.get(), Feed::seek);
  archive_read_set_callback_data(reader.get(), &feed);
  if (archive_read_open1(reader.get()) >= ARCHIVE_WARN) return reader;
  if (feed.failure) std::rethrow_exception(feed.failure);
  throw bad_input("{}", not_an_archive);
}

void check_place(const char* name) {
  const fs::path path = name == nullptr ? "" : name;
  if (path.has_root_path() || std::ranges::count(path, "..") > 0)
    throw bad_input("its entry '{}' would lie outside its folder", name);
}

// On Windows, libarchive would quietly give it another name.
void check_name(archive_entry* entry, std::vector<File>& earlier) {
  const char* name = name_of_entry(entry);
  if (name == nullptr) throw bad_input("the name of one of its entries is not valid UTF-8");
  const std::string normal = fs::path(name).lexically_normal().generic_string();
  if (normal != "." && normal != "./") check_storable({&earlier.emplace_back(File{normal}), 1});
}

[[noreturn]] void fail(archive* reader, const Feed& feed, const char* entry) {
  if (feed.failure) std::rethrow_exception(feed.failure);
  if (tells_of_full_disk(std::generic_category().message(archive_errno(reader))))
    throw unavailable("{}", lack_of_room);
  const char* reason = archive_error_string(reader);
  throw bad_input("{} cannot be unpacked: {}", entry == nullptr ? "it" : fmt::format("its entry '{}'", entry),
                  reason == nullptr ? "it is damaged" : reason);
}

// Into the current folder. libarchive refuses to write through a link, and to link to a file outside.
void extract(const Source& source) {
  constexpr int options = ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                          ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS;
  constexpr int plain_permissions = 0755;
  constexpr int owner_writes = 0600;
  Feed feed{source};
  const Archive reader = open_archive(feed);
  std::uint64_t bytes = 0;
  std::vector<File> names;
  archive_entry* entry = nullptr;
  for (int entries = 1;; ++entries) {
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return check_storable(names);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail(reader.get(), feed, nullptr);
    check_place(name_of_entry(entry));
    check_place(linked_name_of_entry(entry));
    if (on_windows) check_name(entry, names);
    bytes += std::min<std::uint64_t>(archive_entry_size(entry), max_unpacked_bytes + 1);
    if (bytes > max_unpacked_bytes || entries > max_entries)
      throw bad_input("it holds more than {} or {} files", format_size(max_unpacked_bytes), max_entries);
    const auto type = archive_entry_filetype(entry);
    if (type == AE_IFCHR || type == AE_IFBLK || type == AE_IFIFO || type == AE_IFSOCK) continue;
    archive_entry_set_perm(entry, (archive_entry_perm(entry) & plain_permissions) | owner_writes);
    if (archive_read_extract(reader.get(), entry, options) != ARCHIVE_OK)
      fail(reader.get(), feed, name_of_entry(entry));
  }
}

void run_conda_unpack(const Setup& setup) {
  const fs::path root = software_root(setup.software_folder);
  const std::string program = on_windows ? "Scripts/conda-unpack.exe" : "bin/conda-unpack";
  if (!fs::exists(root / program)) return;
  Process process{
      {program}, plain_environment(setup.scratch_folder, setup.scratch_folder), root, conda_unpack_patience};
  add_software(setup.software_folder, process.environment);
  Streams streams{Spool({}, 0), {}};  // Nobody reads its stdout.
  Run run(process, streams);
  while (!run.await_end(conda_unpack_patience)) {
  }
  const Ending ending = run.finish();
  if (ending.failure.empty()) return;
  if (is_disk_full(setup.scratch_folder)) throw unavailable("{}", lack_of_room);
  const std::string errors = streams.errors.text();
  throw unavailable("its conda-unpack failed ({}): {}", ending.failure,
                    errors.substr(errors.size() - std::min(errors.size(), shown_error_bytes)));
}

void protect(const fs::path& folder) {
  constexpr fs::perms writing = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_link(entry)) continue;
    entry.is_directory() ? protect(entry) : fs::permissions(entry, writing, fs::perm_options::remove);
  }
  if (!on_windows) fs::permissions(folder, writing, fs::perm_options::remove);
}

}  // namespace

Result unpack_software(const Setup& setup) {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive gives names in the locale's encoding.
  fs::current_path(setup.software_folder);
  extract(*open_grid_file(setup.job.inputs.at(0), setup));
  run_conda_unpack(setup);
  protect(setup.software_folder);
  return {.outcome = Outcome::done};
}

}  // namespace traygrid::runner
