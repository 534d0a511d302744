// How the agent's core keeps results, and gets them to a master that may be away, full or unwilling.

#include <functional>

#include "common/protocol/json.hpp"
#include "tests/worker/agent_scenario.hpp"
#include "worker/agent/core/result_record.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

// Plays a master that refuses the requests that `dislikes`, and accepts all results in the others.
std::map<AttemptId, Result> serve(Scenario& lab, const std::function<bool(const SyncRequest&)>& dislikes,
                                  Error::Kind refusal = Error::Kind::too_large) {
  std::map<AttemptId, Result> accepted;
  for (const Time end = lab.now + 20s; lab.now < end;) {
    const SyncRequest request = lab.request();
    SyncReply reply;
    for (const Result& result : request.results)
      reply.receipts.push_back({result.attempt, Verdict::accepted});
    if (dislikes(request)) {
      lab.refuse(refusal);
    } else if (request.results.empty()) {
      lab.pass(100ms);
    } else {
      for (const Result& result : request.results) accepted[result.attempt] = result;
      lab.reply(reply);
    }
  }
  return accepted;
}

bool bears_first_as_done(const SyncRequest& request) {
  return std::ranges::any_of(request.results, [](const Result& result) {
    return result.attempt == first && result.outcome == Outcome::done;
  });
}

void restart_with(Scenario& lab, const std::vector<Result>& results) {
  for (const Result& result : results) lab.outbox.records[result.attempt] = record_of(result);
  lab.restart();
}

TEST_CASE("a result outlives the agent, also as the first release wrote it") {
  Scenario lab;
  lab.lease({first});
  lab.end(done(first));
  SUBCASE("with a checksum") {}
  SUBCASE("without") { lab.outbox.records.at(first) = to_json(done(first)); }
  lab.restart();
  CHECK(lab.core->hello().kept == Attempts{first});
  CHECK(to_json(lab.report()) == to_json(done(first)));
}

TEST_CASE("no flipped bit in a record goes unnoticed") {
  const std::string record = record_of(done(first));
  for (std::size_t bit = 0; bit < 8 * record.size(); ++bit) {
    std::string damaged = record;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    REQUIRE(!result_in(damaged));
  }
}

TEST_CASE("the pack of a damaged record is handed back") {
  Scenario lab;
  lab.outbox.records[first] = record_of(done(first)).substr(0, 100);
  lab.restart();
  CHECK(lab.report().outcome == Outcome::returned);
}

TEST_CASE("a result that the disk refused is written once there is room") {
  Scenario lab;
  lab.outbox.is_full = true;
  lab.lease({first});
  lab.end(done(first));
  CHECK(lab.report().outcome == Outcome::done);
  lab.outbox.is_full = false;
  lab.pass(1min);
  CHECK(lab.outbox.records.contains(first));
}

TEST_CASE("a result that the master refuses fails its own pack alone, with the reason") {
  for (const Error::Kind refusal :
       {Error::Kind::too_large, Error::Kind::bad_input, Error::Kind::not_found, Error::Kind::forbidden}) {
    Scenario lab;
    restart_with(lab, {done(first), done(second), done(third)});
    const auto accepted = serve(lab, bears_first_as_done, refusal);
    CHECK(accepted.at(first).outcome == Outcome::failed);
    CHECK(mentions(accepted.at(first), "it will not do"));
    CHECK(accepted.at(second).outcome == Outcome::done);
    CHECK(accepted.at(third).outcome == Outcome::done);
    CHECK(lab.outbox.records.empty());
  }
}

TEST_CASE("a master that refuses every request for a while costs no result") {
  Scenario lab;
  restart_with(lab, {done(first)});
  CHECK(serve(lab, [](const SyncRequest& /*request*/) { return true; }).empty());
  CHECK(!lab.core->expulsion());
  CHECK(lab.core->is_session_over());
  CHECK(lab.report().outcome == Outcome::done);
}

TEST_CASE("refusals end no session while a pack runs, but a revocation does") {
  Scenario lab;
  lab.lease({first});
  serve(lab, [](const SyncRequest& /*request*/) { return true; });
  CHECK(!lab.core->is_session_over());
  lab.refuse(Error::Kind::unauthenticated);
  CHECK(lab.core->expulsion());
}

TEST_CASE("a long list that the master has no room for holds up no short one") {
  Scenario lab;
  restart_with(lab, {done(first, {inline_part(std::string(1 << 20, 'x'))}), done(second)});
  CHECK(serve(lab, bears_first_as_done, Error::Kind::unavailable).contains(second));
  CHECK(lab.report().outcome == Outcome::done);
}

TEST_CASE("a kept result over the limit fails without being sent") {
  Scenario lab;
  Result huge = done(first, {blob_named('a')});
  huge.products.stderr_parts = {{.data = std::string(max_result_bytes, 'x')}};
  restart_with(lab, {huge});
  CHECK(lab.network.uploads.empty());
  CHECK(mentions(lab.report(), "put them in an archive"));
}

TEST_CASE("a result that is incomplete goes up again, and in the end goes back") {
  Scenario lab;
  restart_with(lab, {done(first, {blob_named('a')})});
  for (int tries = 0; tries < 4; ++tries) {
    lab.end_upload();
    CHECK(lab.report().outcome == Outcome::done);
    lab.reply({.receipts = {{first, Verdict::incomplete}}});
  }
  CHECK(lab.report().outcome == Outcome::returned);
}

TEST_CASE("a result names the pieces that its blobs last went up as") {
  Scenario lab;
  restart_with(lab, {done(first, {blob_named('a')})});
  lab.network.uploads.clear();
  lab.core->on_uploaded(first, blob_named('a'), {blob_named('b', 5), blob_named('c', 5)});
  CHECK(lab.report().products.stdout_parts.size() == 2);
  lab.reply({.receipts = {{first, Verdict::incomplete}}});
  lab.end_upload();
  CHECK(lab.report().products.stdout_parts.at(0).sha256 == blob_named('a').sha256);
}

TEST_CASE("results that wait for room on the master share one upload, and a small one passes them") {
  Scenario lab;
  std::vector<Result> large;
  for (int number = 10; number < 20; ++number) large.push_back(done({number}, {blob_named('a', 1 << 24)}));
  restart_with(lab, large);
  for (int failures = 0; failures < 10; ++failures) lab.end_upload(unavailable("the disk is full"));
  lab.pass(1min);
  CHECK(lab.network.uploads.size() == 1);

  lab.lease({first});
  lab.end(done(first, {blob_named('b')}));
  CHECK(lab.network.uploads.back().first == first);
}

TEST_CASE("the small blobs of a result that does not fit use up no room on the master") {
  Scenario lab;
  restart_with(lab, {done(first, {blob_named('a', 1 << 24), blob_named('b', 1 << 22)})});
  lab.end_upload(unavailable("the disk is full"));
  CHECK(lab.network.uploads.empty());
  lab.pass(1min);
  lab.end_upload();
  CHECK(lab.network.uploads.at(0).second.size == 1 << 22);
}

TEST_CASE("the smallest result is uploaded first") {
  Scenario lab;
  restart_with(lab, {done(first, {blob_named('a'), blob_named('b'), blob_named('c'), blob_named('d')}),
                     done(second, {blob_named('e')})});
  CHECK(lab.network.uploads.front().first == second);
}

TEST_CASE("a blob that the master keeps refusing fails its pack") {
  Scenario lab;
  restart_with(lab, {done(first, {blob_named('a')})});
  for (int tries = 0; tries < 10 && lab.is<Uploading>(first); ++tries) {
    lab.end_upload(bad_input("it will not do"));
    lab.pass(5s);
  }
  CHECK(mentions(lab.report(), "it will not do"));
}

TEST_CASE("the master gets the blobs and the profile that it has lost") {
  Scenario lab;
  lab.reply({.lost_blobs = {blob_named('a')}, .wants_profile = true});
  CHECK(lab.network.resupplied == std::vector{blob_named('a').sha256});
  lab.refuse(Error::Kind::unavailable);
  CHECK(lab.request().profile.value().name == "w");
  lab.reply({});
  CHECK(!lab.request().profile);
}

}  // namespace
}  // namespace traygrid::agent
