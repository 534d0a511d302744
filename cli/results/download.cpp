#include "cli/results/download.hpp"

#include <fstream>

#include "common/os/disk.hpp"
#include "common/os/entries.hpp"
#include "common/os/file_times.hpp"
#include "common/parallel.hpp"
#include "common/protocol/shares.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

void write_into(const fs::path& draft, std::uint64_t offset, std::string_view bytes) {
  std::ofstream file(draft, std::ios::binary | std::ios::in);
  file.seekp(static_cast<std::streamoff>(offset)).write(bytes.data(), std::ssize(bytes));
  file.close();
  if (!file) throw bad_input("cannot write {}: {}", draft.string(), std::generic_category().message(errno));
}

void make_empty(const fs::path& path) {
  on_local_disk([&] { write_file(path, ""); });
}

void fill_from_master(Session& session, const File& file, const fs::path& draft, std::size_t threads,
                      Progress* progress) {
  std::vector<std::uint64_t> offsets{0};
  for (const Part& part : file.parts) offsets.push_back(offsets.back() + part.size);
  // A draft with a second link is a local run's output, and not ours to write to.
  std::error_code absent;
  const bool resumes = fs::hard_link_count(draft, absent) == 1 && fs::file_size(draft) <= offsets.back();
  if (!resumes && !absent) remove_entry(draft);
  if (!resumes) make_empty(draft);
  for_each_parallel(file.parts.size(), threads, [&](std::size_t i) {
    const Part& part = file.parts[i];
    if (!resumes || !holds_part(draft.string(), offsets[i], part))
      write_into(draft, offsets[i], session.get_part(part));
    if (progress != nullptr) progress->advance(part.size);
  });
}

// A private grid's outputs lie on the same disk, and nobody else has a use for them.
bool link_from_private_folder(const File& file, const fs::path& draft) {
  std::error_code error;
  if (!fs::exists(output_folder_of(file) / private_folder_mark, error)) return false;
  fs::create_hard_link(file.path, draft, error);
  return !error;
}

void fill_from_share(const File& file, const fs::path& draft) {
  remove_entry(draft);
  if (link_from_private_folder(file, draft)) return;
  make_empty(draft);
  const std::uint64_t size = size_of(file.parts);
  for (std::uint64_t offset = 0; offset < size; offset += blob_bytes)
    write_into(draft, offset,
               read_range(file.path, offset, std::min<std::uint64_t>(blob_bytes, size - offset)));
  require_on_share(file);
}

}  // namespace

void set_attributes(const File& file, const fs::path& path) {
  try {
    if (file.executable) make_executable(path);
    set_modified_us(path, file.path.empty() ? file.modified_us : modified_us_of(file.path));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the contents are worth having without them.
  }
}

fs::path output_folder_of(const File& file) {
  return file.path.substr(0, file.path.size() - std::min(file.name.size(), file.path.size()));
}

void require_on_share(const File& file) {
  std::error_code absent;
  if (fs::file_size(file.path, absent) == size_of(file.parts) &&
      modification_time(file.path) == file.modified_at)
    return;
  throw bad_input("{} was written to {}, {}", file.name, file.path,
                  absent ? "which cannot be read here: " + absent.message() : "and has changed since");
}

// What has arrived is kept for the next fetch, unless it fills a disk that is short of room.
void download(Session& session, const File& file, const fs::path& draft, const fs::path& target,
              std::size_t threads, Progress* progress) {
  fs::create_directories(target.parent_path());
  if (file.is_folder() || file.parts.empty()) {
    if (!file.is_folder()) make_empty(target);
    return set_attributes(file, target);
  }
  try {
    file.path.empty() ? fill_from_master(session, file, draft, threads, progress)
                      : fill_from_share(file, draft);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::bad_input || file.parts.size() == 1) remove_entry(draft);
    throw;
  }
  set_attributes(file, draft);
  rename_entry(draft, target);
}

}  // namespace traygrid::cli
