#include "cli/submit/software.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>

#include "cli/submit/environment.hpp"
#include "cli/terminal/output.hpp"
#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/shares.hpp"
#include "common/software_archive.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t piece_bytes = 1 << 20;
constexpr int owner_runs = 0100;  // Windows keeps no such bit, but a script for Linux needs it.

void require_archive(const fs::path& path) {
  const Archive reader = software_reader();
  archive_entry* entry = nullptr;
  if (archive_read_open_filename(reader.get(), path.string().c_str(), piece_bytes) < ARCHIVE_WARN ||
      archive_read_next_header(reader.get(), &entry) < ARCHIVE_WARN)
    throw bad_input("--software {}: {}", path.string(), not_an_archive);
}

// One that leads to the tree's own files by their full names is made to work wherever the tree is.
fs::path link_target(const fs::path& link, const fs::path& folder) {
  fs::path target = fs::read_symlink(link);
  if (target.is_relative()) return target;
  if (lies_within(target, {&folder, 1}))
    return fs::weakly_canonical(target).lexically_relative(link.parent_path());
  if (link.parent_path() == folder / "bin")
    say("warning: {} leads to {}, which is not sent, so it works only where workers have that", link.string(),
        target.string());
  return target;
}

// Python trusts what it has compiled only while the source keeps its time.
void add_entry(archive* writer, const fs::directory_entry& file, const fs::path& folder) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  const bool has_bytes = !file.is_symlink() && file.is_regular_file();
  archive_entry_set_pathname(entry.get(), file.path().lexically_relative(folder).generic_string().c_str());
  archive_entry_set_perm(entry.get(), static_cast<int>(file.symlink_status().permissions()));
  archive_entry_set_filetype(entry.get(), file.is_symlink() ? AE_IFLNK : AE_IFDIR);
  if (file.is_symlink()) archive_entry_set_symlink(entry.get(), link_target(file, folder).string().c_str());
  if (has_bytes) {
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    if (is_executable(file))
      archive_entry_set_perm(entry.get(), archive_entry_perm(entry.get()) | owner_runs);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(file.file_size()));
    archive_entry_set_mtime(entry.get(), modification_time(file), 0);
  }
  bool written = archive_write_header(writer, entry.get()) >= ARCHIVE_WARN;
  if (has_bytes) {
    DiskFile source(file, DiskFile::Mode::read);
    std::string piece(std::min<std::size_t>(piece_bytes, file.file_size()), '\0');
    for (std::size_t count = 0; written && (count = source.read_next(piece)) > 0;)
      written = archive_write_data(writer, piece.data(), count) >= 0;
  }
  if (!written) throw bad_input("cannot pack {}: {}", file.path().string(), archive_error_string(writer));
}

// The same tree gives the same bytes, so it is sent and unpacked only once.
void pack(const fs::path& folder, const fs::path& path) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::vector<fs::directory_entry> files(fs::recursive_directory_iterator(folder), {});
  std::erase_if(files, [](const fs::directory_entry& file) { return !file.is_symlink() && file.is_other(); });
  std::sort(files.begin(), files.end());
  const Archive writer(archive_write_new(), archive_write_free);
  archive_write_set_format_gnutar(writer.get());
  bool written = archive_write_open_filename(writer.get(), path.string().c_str()) == ARCHIVE_OK;
  for (std::size_t i = 0; written && i < files.size(); ++i) add_entry(writer.get(), files[i], folder);
  written = written && archive_write_close(writer.get()) == ARCHIVE_OK;
  if (!written) throw bad_input("cannot write {}: {}", path.string(), archive_error_string(writer.get()));
}

}  // namespace

SoftwareArchive::SoftwareArchive(const JobOptions& options, Submission& job, const std::stop_token& stop) {
  std::optional<std::string> typed = options.software;
  const bool is_to_be_made = options.requirements || options.conda;
  if (!typed && !is_to_be_made) return;
  if (!execution_of(job).starts_programs)
    throw bad_input("{} needs no software: --{} is for commands", job.app,
                    typed           ? "software"
                    : options.conda ? "conda"
                                    : "requirements");
  if (typed && is_to_be_made)
    throw bad_input("--requirements and --conda make the job's software: give them or --software, not both");
  if (is_to_be_made) typed = make_environment(options, job.needs.os, stop).string();
  if (!fs::exists(*typed)) throw bad_input("--software {}: there is no such file or folder", *typed);
  const fs::path path = fs::canonical(*typed);
  if (fs::is_directory(path)) {
    if (!fs::is_directory(path / "bin") && !fs::is_directory(path / "Scripts"))
      throw bad_input("--software {}: the folder has no bin/", *typed);
    if (fs::exists(path / "conda-meta") && !fs::exists(path / "bin" / "conda-unpack"))
      say("warning: parts of a conda environment work only where it was made; conda-pack mends that");
    fs::create_directories(cache_folder());
    packed_.emplace(cache_folder() / ("software-" + random_token().substr(0, 16) + ".tar"));
    pack(path, packed_->path);
  } else {
    require_archive(path);
  }
  job.software = path.filename().string();
  while (std::ranges::any_of(job.inputs,
                             [&](const File& file) { return is_named_under(file.name, job.software); }))
    job.software += '_';
  job.inputs.push_back({.name = job.software, .path = (packed_ ? packed_->path : path).string()});
}

}  // namespace traygrid::cli
