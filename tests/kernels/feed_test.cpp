// Feeds in the kit, through a small app of the test's own.
#include <doctest/doctest.h>

#include "kernels/host/local_job.hpp"
#include "kernels/kit/plugin.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::feed_test {
namespace {

// It names a piece's first letter as its reads, and takes `letters` of them.
struct Initial {
  std::int64_t piece = 0;
  std::uint64_t letters = 1;

  struct Result {
    std::string text;
  };

  std::vector<FileExtent> reads() const { return {{tg::piece_name(piece), 0, 1}}; }
  Result compute(tg::Pack& pack) const {
    std::string text(letters, ' ');
    pack.input(tg::piece_name(piece)).read(0, text);
    return {pack.inputs().is_file(tg::piece_name(piece + 1)) ? "it has another's piece" : text};
  }
};

// A piece is a word, whose initial is kept, or an order to misbehave.
struct Spell {
  tg::Shared<std::string> initials;
  std::int64_t piece = 0;

  tg::Next next(tg::Plan& plan, const tg::Results<Initial>& results) const {
    const std::string text = plan.load(initials) + plan.load(results.only(&Initial::Result::text));
    return Spell{plan.share(text), piece + 1}.next(plan, text);
  }
  tg::Next next(tg::Plan& plan) const { return next(plan, plan.load(initials)); }

  tg::Next next(tg::Plan& plan, const std::string& text) const {
    const tg::Feed feed = plan.feed().value_or(tg::Feed());
    plan.pass_pieces(piece);
    plan.write_output("initials", text + feed.failure);
    if (piece == feed.pieces) return feed.is_closed ? plan.done() : plan.wait(*this);
    const std::string word = plan.input(tg::piece_name(piece)).text();
    if (word == "wait") return plan.wait(*this);
    if (word == "look back") plan.input(tg::piece_name(0));
    return plan.map(std::vector{Initial{word == "look ahead" ? piece + 1 : piece, word == "greed" ? 2U : 1U}})
        .then(*this);
  }
};

struct Speller {
  static tg::Description describe() { return {.name = "speller", .summary = "Keep the initials of words"}; }
  static tg::Next begin(tg::Plan& plan) { return Spell{plan.share(std::string())}.next(plan, ""); }
};

struct FedJob {
  // Gives the output as it is once the job waits, or has ended.
  std::string run() {
    while (job.plan_round()) {
      job.compute_round([&](const Plan::Pack& pack, const std::string& /*title*/) {
        return job.compute(app, *device, pack);
      });
    }
    return read_whole(*job.outputs.at("initials").at(0)());
  }

  const Library library = built_in_app("speller");
  const MemoryFiles files;
  const std::unique_ptr<Device> device = open_device(Backend::serial, 0, 1);
  LocalJob job{library, {}, files, {}, {}};
  App app{library};
};

TEST_CASE_FIXTURE(FedJob,
                  "a job waits for pieces, keeps its state meanwhile, and learns why its feed ended") {
  job.open_feed();
  CHECK(run().empty());
  job.add_piece("good");
  job.add_piece("old");
  CHECK(run() == "go");
  CHECK(run() == "go");
  CHECK(job.plan().waits);
  job.add_piece("times");
  job.close_feed(", and no more");
  CHECK(run() == "got, and no more");
  CHECK(!job.plan().waits);
}

TEST_CASE_FIXTURE(FedJob, "a step is refused what the grid could never give it") {
  const char* complaint = "was submitted without a feed";
  const auto feed = [&](const std::string& order, const char* its_complaint) {
    job.open_feed();
    job.add_piece("first");
    run();
    job.add_piece(order);
    job.close_feed();
    complaint = its_complaint;
  };
  SUBCASE("a wait without a feed") {}
  SUBCASE("a wait after the end") { feed("wait", "its feed is closed"); }
  SUBCASE("a piece that was passed") { feed("look back", "<piece 0> is not among"); }
  SUBCASE("a piece that has not come") { feed("look ahead", "<piece 2>, and 2 have come"); }
  SUBCASE("bytes that were not named") { feed("greed", "not among the reads"); }
  CHECK_THROWS_WITH(run(), doctest::Contains(complaint));
}

}  // namespace
}  // namespace traygrid::feed_test

TRAYGRID_PLUGIN(traygrid::feed_test::Speller)
