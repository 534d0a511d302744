#include "kernels/host/local_job.hpp"

#include "common/base/error.hpp"

namespace traygrid {

// It may stay open from pack to pack.
class LocalJob::LimitedSource final : public Source {
 public:
  LimitedSource(const LocalJob& job, const std::string& name, std::unique_ptr<Source> source)
      : job_(job), name_(Shelf::normal(name)), source_(std::move(source)) {}

  std::uint64_t size() const override { return source_->size(); }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    if (job_.reads_ && allowed_from(offset) < offset + bytes.size()) {
      throw bad_input("the pack read {} bytes at {} of {}, which is not among the reads that its plan named",
                      bytes.size(), offset, name_);
    }
    source_->read(offset, bytes);
  }

 private:
  std::uint64_t allowed_from(std::uint64_t end) const {
    if (!job_.reads_->contains(name_)) return end;
    for (const FileExtent& extent : job_.reads_->at(name_)) {
      if (extent.offset <= end) end = std::max(end, extent.offset + std::min(extent.size, size()));
    }
    return end;
  }

  const LocalJob& job_;
  std::string name_;
  std::unique_ptr<Source> source_;
};

LocalJob::LocalJob(Library library, Params params, const Files& inputs, const std::vector<std::string>& names,
                   Pool pool, std::filesystem::path folder)
    : library_(std::move(library)),
      params_(std::move(params)),
      pool_(std::move(pool)),
      folder_(std::move(folder)) {
  for (const std::string& name : names)
    inputs_.add(name, [this, &inputs, name] {
      return std::make_unique<LimitedSource>(*this, name, inputs.open(name));
    });
}

void LocalJob::add_piece(const std::string& bytes) {
  write_values(pieces_, tg::piece_name(feed_.value().pieces++), bytes);
}

void LocalJob::give_pieces(const std::function<bool(std::int64_t)>& is_given) {
  if (!feed_) return;
  std::vector<std::string> others = inputs_.names();
  std::erase_if(others, [](const std::string& name) { return piece_named(name).has_value(); });
  inputs_ = inputs_.only(others);
  for (std::int64_t piece = 0; piece < feed_->pieces; ++piece) {
    if (!is_given(piece)) continue;
    inputs_.add(tg::piece_name(piece), [this, name = tg::piece_name(piece)] {
      return std::make_unique<LimitedSource>(*this, name, pieces_.open(name));
    });
  }
}

bool LocalJob::plan_round() {
  reads_.reset();
  if (round_ == 0) App(library_).check(params_, inputs_);
  give_pieces([&](std::int64_t piece) { return piece >= passed_pieces_; });
  Shelf written = new_shelf();
  plan_ = App(library_).plan({params_, inputs_, made_, written, ++round_, plan_.state, pool_, feed_});
  passed_pieces_ = std::max(passed_pieces_, plan_.passed_pieces);
  made_.add_all(written);
  for (const auto& [name, figure] : plan_.figures) figures[name] = figure;
  std::ranges::copy(plan_.warnings, std::back_inserter(warnings));
  for (const Plan::Output& output : plan_.outputs) {
    std::vector<Shelf::Opener>& parts = outputs[output.name] = {};
    for (const std::string& part : output.parts)
      parts.emplace_back([part, file = made_.only({part})] { return file.open(part); });
  }
  if (plan_.waits) made_ = made_.only(plan_.keep);
  return !plan_.packs.empty();
}

void LocalJob::compute_round(const PackRunner& run) {
  Shelf next = made_.only(plan_.keep);
  for (std::size_t index = 0; index < plan_.packs.size(); ++index) {
    const Shelf files = run(plan_.packs[index], fmt::format("pack {} of round {}", index + 1, round_));
    for (const std::string& name : files.names()) {
      if (next.is_file(name)) throw bad_input("two files of round {} are named {}", round_, name);
    }
    next.add_all(files);
  }
  made_ = std::move(next);
}

Shelf LocalJob::compute(App& app, Device& device, const Plan::Pack& pack) {
  reads_.reset();
  if (pack.reads) {
    std::vector<FileExtent> extents = *pack.reads;
    std::ranges::sort(extents, {}, &FileExtent::offset);
    reads_.emplace();
    for (const FileExtent& extent : extents) (*reads_)[Shelf::normal(extent.file)].push_back(extent);
  }
  give_pieces([&](std::int64_t piece) { return reads_ && reads_->contains(tg::piece_name(piece)); });
  Shelf written = new_shelf();
  app.compute({params_, pack.instructions, inputs_, made_.only(pack.files), written, device});
  return written;
}

}  // namespace traygrid
