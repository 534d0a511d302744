// Runs a job within one process as the grid would, for trials of plug-ins and for tests. Each plan step gets
// a new instance of the app. Each step sees only the files that the grid would give it, and a pack can read
// only the bytes of the inputs that its plan named.
#pragma once

#include "kernels/host/app.hpp"
#include "kernels/host/shelf.hpp"

namespace traygrid {

class LocalJob {
 public:
  // Gives the files of a pack, which it makes with `LocalJob::compute`. `title` says which pack it is.
  using PackRunner = std::function<Shelf(const Plan::Pack& pack, const std::string& title)>;

  // The job has those of `inputs` that are among the `names`, and which must outlive it. The steps' files lie
  // under `folder`, or without one in memory.
  LocalJob(Library library, Params params, const Files& inputs, const std::vector<std::string>& names,
           Pool pool, std::filesystem::path folder = {});

  // Gives the job a feed, and does what its client would.
  void open_feed() { feed_.emplace(); }
  void add_piece(const std::string& bytes);
  void close_feed(std::string failure = {}) { feed_ = {feed_.value().pieces, true, std::move(failure)}; }

  // Plans the next round, and says whether that has packs. If `plan().waits`, this is also the next call.
  bool plan_round();
  void compute_round(const PackRunner& run);
  // `app` must be destroyed before this job is.
  Shelf compute(App& app, Device& device, const Plan::Pack& pack);

  int round() const { return round_; }
  const Plan& plan() const { return plan_; }

  // These hold what all plans so far have given. Each output is the list of its parts.
  std::map<std::string, std::vector<Shelf::Opener>> outputs;
  std::map<std::string, double> figures;
  std::vector<std::string> warnings;

 private:
  class LimitedSource;

  Shelf new_shelf() { return Shelf(folder_.empty() ? folder_ : folder_ / std::to_string(++shelves_)); }

  // Leaves only these pieces among the inputs.
  void give_pieces(const std::function<bool(std::int64_t)>& is_given);

  Library library_;
  Params params_;
  Pool pool_;
  std::filesystem::path folder_;
  Shelf inputs_;
  std::optional<std::map<std::string, std::vector<FileExtent>>>
      reads_;  // The present pack's, by file and offset.
  std::optional<tg::Feed> feed_;
  Shelf pieces_;
  std::int64_t passed_pieces_ = 0;
  Shelf made_;
  Plan plan_;
  int round_ = 0;
  int shelves_ = 0;
};

}  // namespace traygrid
