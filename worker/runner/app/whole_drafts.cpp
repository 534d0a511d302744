#include "worker/runner/app/whole_drafts.hpp"

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "worker/runner/app/joint_file.hpp"
#include "worker/runner/core/grid_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

constexpr char offset_mark = '@';

std::string path_of_part(const fs::path& draft, std::uint64_t offset) {
  return fmt::format("{}{}{}", draft.string(), offset_mark, offset);
}

// A range of a draft, which is written front to back.
class Stretch final : public Outputs {
 public:
  Stretch(fs::path draft, std::uint64_t offset, int threads)
      : draft_(std::move(draft)), offset_(offset), threads_(threads) {}

  void append(const std::string& /*name*/, std::span<const std::byte> bytes) override {
    write_into(draft_, offset_ + size_, bytes, threads_);
    size_ += bytes.size();
  }

  File as_file(const std::string& name) const {
    return {.name = name, .parts = {{.size = size_}}, .path = path_of_part(draft_, offset_)};
  }
  const fs::path& draft() const { return draft_; }

 private:
  fs::path draft_;
  std::uint64_t offset_;
  int threads_;
  std::uint64_t size_ = 0;
};

class DraftingFiles final : public StepFiles {
 public:
  DraftingFiles(std::unique_ptr<StepFiles> others, DraftFolder folder)
      : others_(std::move(others)), folder_(std::move(folder)) {}

  void place_in_output(const std::string& name, const std::string& whole, std::uint64_t offset) override {
    const fs::path draft = folder_.path / sha256(whole);
    if (stretches_.contains(name) || !can_write_into(draft)) return;
    folder_.on_new_draft(draft);
    if (std::error_code taken; fs::create_directory(path_of_part(draft, offset), taken))
      stretches_.try_emplace(name, draft, offset, folder_.threads);
  }

  // On a share, a pack that was given up for lost could lengthen the finished output.
  void reserve_output(const std::string& whole, std::uint64_t first, std::uint64_t end) override {
    const fs::path draft = folder_.path / sha256(whole);
    if (folder_.is_durable || !can_write_into(draft)) return;
    folder_.on_new_draft(draft);
    make_pages(draft, first, end, folder_.threads);
  }

  void append(const std::string& name, std::span<const std::byte> bytes) override {
    const auto stretch = stretches_.find(name);
    stretch != stretches_.end() ? stretch->second.append(name, bytes) : others_->append(name, bytes);
  }

  std::vector<File> finish_all() override {
    std::vector<File> files = others_->finish_all();
    for (const auto& [name, stretch] : std::exchange(stretches_, {})) {
      if (folder_.is_durable) sync_joint_file(stretch.draft());
      files.push_back(stretch.as_file(name));
    }
    return files;
  }

 private:
  std::unique_ptr<StepFiles> others_;
  DraftFolder folder_;
  std::map<std::string, Stretch> stretches_;
};

bool lies_in_draft(const File& part) {
  return fs::path(part.path).filename().string().find(offset_mark) != std::string::npos;
}

fs::path draft_of(const File& part) { return part.path.substr(0, part.path.rfind(offset_mark)); }

}  // namespace

std::unique_ptr<StepFiles> with_whole_drafts(std::unique_ptr<StepFiles> others, DraftFolder folder) {
  return std::make_unique<DraftingFiles>(std::move(others), std::move(folder));
}

std::optional<fs::path> complete_draft(const std::vector<File>& parts, const Setup& setup) {
  const auto first = std::ranges::find_if(parts, lies_in_draft);
  if (first == parts.end()) return std::nullopt;
  fs::path draft = draft_of(*first);
  open_grid_file({.path = draft.string()}, setup);  // It must lie on a share.
  std::vector<std::pair<std::uint64_t, const File*>> missing;
  std::set<fs::path> accepted;
  std::uint64_t size = 0;
  for (const File& part : parts) {
    if (!lies_in_draft(part)) {
      missing.emplace_back(size, &part);
    } else if (part.path != path_of_part(draft, size)) {
      throw bad_input("the plan puts the file {} elsewhere than its pack said", part.name);
    }
    accepted.insert(fs::path(part.path).filename());
    size += size_of(part.parts);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(draft.parent_path())) {
    const fs::path name = entry.path().filename();
    if (name.string().starts_with(draft.filename().string() + offset_mark) && !accepted.contains(name))
      return std::nullopt;
  }
  if (!can_write_into(draft)) return std::nullopt;
  for (const auto& [offset, part] : missing) {
    Stretch stretch(draft, offset, 1);
    append_all(*open_grid_file(*part, setup), part->name, stretch);
  }
  if (fs::file_size(draft) > size) fs::resize_file(draft, size);  // More was reserved than it came to need.
  return draft;
}

void append_part(const File& part, const Setup& setup, const std::string& name, Outputs& outputs) {
  if (!lies_in_draft(part)) return append_all(*open_grid_file(part, setup), name, outputs);
  const auto draft = open_grid_file({.path = draft_of(part).string()}, setup);
  const std::uint64_t first = std::stoull(part.path.substr(part.path.rfind(offset_mark) + 1));
  append_range(*draft, first, first + size_of(part.parts), name, outputs);
}

}  // namespace traygrid::runner
