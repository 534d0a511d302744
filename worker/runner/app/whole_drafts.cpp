#include "worker/runner/app/whole_drafts.hpp"

#include <algorithm>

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

 private:
  fs::path draft_;
  std::uint64_t offset_;
  int threads_;
  std::uint64_t size_ = 0;
};

class DraftingFiles final : public StepFiles {
 public:
  DraftingFiles(std::unique_ptr<StepFiles> others, fs::path folder, int threads)
      : others_(std::move(others)), folder_(std::move(folder)), threads_(threads) {}

  void place_in_output(const std::string& name, const std::string& whole, std::uint64_t offset) override {
    fs::create_directories(folder_);
    stretches_.try_emplace(name, folder_ / sha256(whole), offset, threads_);
  }

  void append(const std::string& name, std::span<const std::byte> bytes) override {
    const auto stretch = stretches_.find(name);
    stretch != stretches_.end() ? stretch->second.append(name, bytes) : others_->append(name, bytes);
  }

  std::vector<File> finish_all() override {
    std::vector<File> files = others_->finish_all();
    for (const auto& [name, stretch] : std::exchange(stretches_, {})) files.push_back(stretch.as_file(name));
    return files;
  }

 private:
  std::unique_ptr<StepFiles> others_;
  fs::path folder_;
  int threads_;
  std::map<std::string, Stretch> stretches_;
};

bool lies_in_draft(const File& part) {
  return fs::path(part.path).filename().string().find(offset_mark) != std::string::npos;
}

}  // namespace

std::unique_ptr<StepFiles> with_whole_drafts(std::unique_ptr<StepFiles> others, fs::path folder,
                                             int threads) {
  return std::make_unique<DraftingFiles>(std::move(others), std::move(folder), threads);
}

std::optional<fs::path> complete_draft(const std::vector<File>& parts, const Setup& setup) {
  const auto first = std::ranges::find_if(parts, lies_in_draft);
  if (first == parts.end()) return std::nullopt;
  const fs::path draft = first->path.substr(0, first->path.rfind(offset_mark));
  for (std::uint64_t offset = 0; const File& part : parts) {
    if (!lies_in_draft(part)) {
      Stretch stretch(draft, offset, 1);
      append_all(*open_grid_file(part, setup), part.name, stretch);
    } else if (part.path != path_of_part(draft, offset)) {
      throw bad_input("the plan puts the file {} elsewhere than its pack said", part.name);
    }
    offset += size_of(part.parts);
  }
  return draft;
}

}  // namespace traygrid::runner
