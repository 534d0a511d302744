#include "worker/runner/shelf.hpp"

#include <algorithm>
#include <fstream>

#include "common/base/error.hpp"
#include "common/protocol/file.hpp"
#include "kernels/local_files.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

class LimitedSource final : public Source {
 public:
  LimitedSource(std::string name, std::unique_ptr<Source> source, std::vector<Plan::Extent> reads)
      : name_(std::move(name)), source_(std::move(source)), reads_(std::move(reads)) {
    std::erase_if(reads_, [&](const Plan::Extent& extent) { return extent.input != name_; });
    std::ranges::sort(reads_, {}, &Plan::Extent::offset);
  }

  std::uint64_t size() const override { return source_->size(); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    std::uint64_t allowed_to = offset;
    for (const Plan::Extent& extent : reads_) {
      if (extent.offset <= allowed_to)
        allowed_to = std::max(allowed_to, extent.offset + std::min(extent.size, size()));
    }
    if (allowed_to < offset + bytes.size()) {
      throw bad_input("the pack read {} bytes at {} of {}, which is not among the reads that its plan named",
                      bytes.size(), offset, name_);
    }
    source_->read(offset, bytes);
  }

 private:
  std::string name_;
  std::unique_ptr<Source> source_;
  std::vector<Plan::Extent> reads_;
};

}  // namespace

Shelf Shelf::only(const std::vector<std::string>& names) const {
  Shelf some;
  for (const std::string& name : names) some.add(name, path_of(name));
  return some;
}

Shelf Shelf::limited_to(std::optional<std::vector<Plan::Extent>> reads) const {
  Shelf limited = *this;
  limited.reads_ = std::move(reads);
  return limited;
}

std::unique_ptr<Source> Shelf::open(const std::string& name) const {
  std::unique_ptr<Source> source = open_local_file(path_of(name));
  if (!reads_) return source;
  return std::make_unique<LimitedSource>(name, std::move(source), *reads_);
}

void Shelf::append(const std::string& name, std::span<const std::byte> bytes) {
  if (!is_file(name)) {
    check_file_name(name);
    fs::create_directories(folder_);
    add(name, folder_ / std::to_string(paths_.size()));
  }
  std::ofstream file(path_of(name), std::ios::binary | std::ios::app);
  if (!file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush())
    throw unavailable("cannot write {} in {}: is the disk full?", name, folder_.string());
}

const fs::path& Shelf::path_of(const std::string& name) const {
  if (!is_file(name)) throw bad_input("{} is not among the files that this step has", name);
  return paths_.at(name);
}

}  // namespace traygrid::runner
