// A pack opens its scan and then reads pixels. What the opening reads is learnt by watching it; the stacks
// say where their pixels lie, and whatever index they consult to do so is watched too.
#include "kernels/apps/tomography/reads.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "kernels/apps/tomography/job.hpp"
#include "kernels/apps/tomography/stripe_survey.hpp"

namespace traygrid::fbp {
namespace {

constexpr std::uint64_t usual_blob_bytes = 16 << 20;
constexpr std::uint64_t most_listed_blobs = 200'000;

// For one thread.
class WatchedFiles final : public Files {
 public:
  explicit WatchedFiles(const Files& files) : files_(files) {}

  bool is_file(const std::string& name) const override { return files_.is_file(name); }
  bool is_folder(const std::string& name) const override { return files_.is_folder(name); }
  std::vector<std::string> list(const std::string& folder) const override { return files_.list(folder); }
  std::string full_name(const std::string& name) const override { return files_.full_name(name); }
  std::string working_folder() const override { return files_.working_folder(); }
  std::unique_ptr<Source> open(const std::string& name) const override {
    return std::make_unique<WatchedSource>(name, files_.open(name), seen_);
  }

  const std::vector<FileExtent>& seen() const { return seen_; }

 private:
  class WatchedSource final : public Source {
   public:
    WatchedSource(std::string name, std::unique_ptr<Source> source, std::vector<FileExtent>& seen)
        : name_(std::move(name)), source_(std::move(source)), seen_(seen) {}

    std::uint64_t size() const override { return source_->size(); }
    void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
      add_extent(seen_, name_, offset, bytes.size());
      source_->read(offset, bytes);
    }

   private:
    std::string name_;
    std::unique_ptr<Source> source_;
    std::vector<FileExtent>& seen_;
  };

  const Files& files_;
  mutable std::vector<FileExtent> seen_;
};

bool locate_pixels(const Job& job, const Order& order, std::vector<FileExtent>& extents) {
  const auto locate_all = [&](const ImageStack* stack, Range rows) {
    return stack == nullptr ||
           stack->locate({0, stack->shape().images}, job.scan.turning().source_rows(rows), extents);
  };
  const auto locate_fields = [&](Range rows) {
    return locate_all(job.scan.flats.get(), rows) && locate_all(job.scan.darks.get(), rows);
  };
  if (order.progress.stage == Progress::Stage::surveying)
    return locate_all(&StripeSurvey(job).views(), order.range) && locate_fields(order.range);
  if (order.progress.stage == Progress::Stage::regrouping) {
    const Range rows = job.rows_to_regroup(order.progress);
    return job.scan.projections->locate(order.range, job.scan.turning().source_rows(rows), extents) &&
           locate_fields(rows);
  }
  const Range rows = job.rows_of(order.range);
  return job.regrouping(order.progress) ||
         (locate_all(job.scan.projections.get(), rows) && locate_fields(rows));
}

std::vector<FileExtent> joined(std::vector<FileExtent> extents) {
  std::ranges::sort(extents);
  std::vector<FileExtent> fewer;
  for (const auto& [file, offset, size] : extents) add_extent(fewer, file, offset, size);
  return fewer;
}

}  // namespace

void name_reads(const Params& params, const Files& inputs, std::span<Order> packs) {
  if (packs.empty() || packs[0].progress.stage == Progress::Stage::encoding) return;
  const WatchedFiles watched(inputs);
  const Job job(params, open_scan(params, watched), packs[0].progress.reading);
  std::vector<FileExtent> whole_files;
  whole_files.reserve(job.scan.files.size());
  for (const std::string& file : job.scan.files) whole_files.push_back({file, 0, inputs.open(file)->size()});
  for (Order& pack : packs) {
    std::vector<FileExtent> extents;
    if (locate_pixels(job, pack, extents)) {
      std::ranges::copy(watched.seen(), std::back_inserter(extents));
    } else {
      extents = whole_files;
    }
    pack.extents = joined(std::move(extents));
  }
}

void limit_reads(std::span<Order> packs) {
  std::uint64_t blobs = 0;
  for (const Order& pack : packs) {
    for (const FileExtent& extent : *pack.extents) blobs += 1 + extent.size / usual_blob_bytes;
  }
  if (blobs <= most_listed_blobs) return;
  for (Order& pack : packs) pack.extents.reset();
}

}  // namespace traygrid::fbp
