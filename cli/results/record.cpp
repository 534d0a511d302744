#include "cli/results/record.hpp"

#include <algorithm>

#include "cli/submit/hashing.hpp"
#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/os/storable.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/shares.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;

// As an unsigned number, the top comes last.
bool comes_after(std::int64_t pack, std::int64_t other) {
  return static_cast<std::uint64_t>(pack) > static_cast<std::uint64_t>(other);
}

std::optional<RecordedPack> pack_in(const std::string& line) {
  return or_nothing([&] {
    auto pack = from_json<RecordedPack>(line);
    for (const RecordedFile& file : pack.files) check_storable(std::vector<File>{{file.name}});
    return pack;
  });
}

// The last pack of a draft that is whole. Only the line that was being written can be cut short.
std::optional<std::int64_t> last_pack_of(const fs::path& draft) {
  std::ifstream lines(draft, std::ios::binary);
  std::string last;
  std::uint64_t size = 0;
  int count = 0;
  for (std::string line; std::getline(lines, line) && !lines.eof(); count = std::min(count + 1, 2)) {
    size += line.size() + 1;
    last.swap(line);
  }
  lines.close();
  const auto pack = count > 1 ? pack_in(last) : std::nullopt;
  if (!pack) return std::nullopt;
  fs::resize_file(draft, size);
  return pack->pack;
}

}  // namespace

bool RecordedJob::is_same_as(const RecordedJob& other) const {
  return job == other.job && name == other.name && submitted_at == other.submitted_at &&
         (grid == other.grid || grid.empty() || other.grid.empty());
}

RecordedFile RecordedFile::of(const File& file) {
  if (!file.path.empty()) return {file.name, {{.size = size_of(file.parts)}}, file.modified_at};
  RecordedFile recorded{file.name};
  for (const Part& part : file.parts)
    recorded.parts.push_back({part.is_blob() ? part.sha256 : sha256(from_base64(part.data)), part.size});
  return recorded;
}

bool RecordedFile::is_at(const fs::path& path) const {
  std::error_code absent;
  if (is_link(path) || fs::file_size(path, absent) != size_of(parts) || absent) return false;
  std::uint64_t offset = 0;
  return std::ranges::all_of(parts, [&](const Part& part) {
    return part.is_blob() ? holds_part(path.string(), std::exchange(offset, offset + part.size), part)
                          : modification_time(path) == modified_at;
  });
}

RecordLines::RecordLines(const fs::path& path) : lines_(path, std::ios::binary) {
  if (std::string line; std::getline(lines_, line))
    job_ = or_nothing([&] { return from_json<RecordedJob>(line); }).value_or(RecordedJob());
  if (job_ && job_->format > RecordedJob().format) {
    throw bad_input("{} was fetched by a later version of Traygrid: upgrade, or choose another folder",
                    path.parent_path().string());
  }
}

std::optional<RecordedPack> RecordLines::next(std::int64_t last) {
  for (std::string line; !ahead_ && std::getline(lines_, line);) ahead_ = pack_in(line);
  if (!ahead_ || comes_after(ahead_->pack, last)) return std::nullopt;
  return std::exchange(ahead_, std::nullopt);
}

RecordUpdate::RecordUpdate(const fs::path& record, const fs::path& draft, const RecordedJob& job)
    : old_(record), draft_(draft, DiskFile::Mode::create) {
  write_line(to_json(job));
}

std::vector<RecordedFile> RecordUpdate::take_old(std::int64_t pack) {
  while (auto old = old_.next(pack)) {
    if (old->pack == pack) return std::move(old->files);
    add(*old);
  }
  return {};
}

void RecordUpdate::add(const RecordedPack& pack) { write_line(to_json(pack)); }

void RecordUpdate::write_line(const std::string& json) {
  draft_.write_at(size_, json + '\n');
  size_ += json.size() + 1;
}

void RecordUpdate::commit(const fs::path& record, const fs::path& draft) {
  const std::optional<std::int64_t> last = last_pack_of(draft);
  if (!last) return remove_entry(draft);
  if (*last != RecordedPack::top) {
    std::ofstream rest(draft, std::ios::binary | std::ios::app);
    for (RecordLines old(record); const auto pack = old.next();) {
      if (comes_after(pack->pack, *last)) rest << to_json(*pack) << '\n';
    }
    if (!rest.flush()) throw bad_input("cannot write {}: is the disk full?", draft.string());
  }
  rename_entry(draft, record);
}

}  // namespace traygrid::cli
