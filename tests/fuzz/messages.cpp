// JSON from users, workers and the master, read into its structs and checked.
#include <algorithm>
#include <filesystem>

#include "common/protocol/json.hpp"
#include "common/protocol/work.hpp"
#include "tests/fuzz/target.hpp"

namespace traygrid::fuzz {
namespace {

// Whatever is read must come through being stored or passed on.
template <typename Message>
Message read_message(std::string_view input) {
  auto message = from_json<Message>(input);
  const std::string text = to_json(message);
  assert(to_json(surely([&] { return from_json<Message>(text, json::Unknown::refuse); })) == text);
  return message;
}

const Target submissions(
    "submission",
    {R"({"app":"command","name":"n","params":{"argv":["echo","{index}"]},"array":"1-9:2","timeout":1.5,)"
     R"("env":{"A":"b"},"collect":["*.txt"],"pack_inputs":{"3":[{"name":"a/b"},{"name":"c/"}]}})",
     R"({"app":"command","table":{"columns":["a","b"],"rows":[["1","\u00b5"]]},"priority":-1,"after":4})",
     R"({"app":"fbp","params":{"center":1e3,"x":true},"needs":{"cpus":2,"tags":["t"],"backend":"cuda"},)"
     R"("inputs":[{"name":"s","parts":[{"size":1,"data":"YQ=="}]}],"replicas":3})"},
    [](std::string_view input) {
      const auto job = read_message<Submission>(input);
      check_submission(job);
      assert(job.indices().size() > 0);
      complete_params(command_app(), job.params);
    });

const Target hellos(
    "hello",
    {R"({"protocol":1,"session":"s","kept":[1],"profile":{"name":"w","apps":{"fbp":1},"hardware":{"cpus":2,)"
     R"("gpus":[{"memory_bytes":8}],"paths":[{"backend":"serial","gflops":0.5}]}},)"
     R"("descriptions":[{"name":"a","options":[{"name":"x","type":"integer","fallback":1}]}]})"},
    [](std::string_view input) {
      for (const AppDescription& app : read_message<Hello>(input).descriptions)
        complete_params(app, {{"x", 1e300}});
    });

const Target sync_requests(
    "sync-request",
    {R"({"sequence":2,"holdings":{"running":[5]},"results":[{"attempt":4,"outcome":"done","runtime":0.25,)"
     R"("products":{"files":[{"name":"f","parts":[{"size":2,"data":"YWI="}]}]},)"
     R"("plan":{"packs":[{"instructions":{"a":1}}],"figures":{"f":-0.5}}}]})"},
    [](std::string_view input) {
      for (const Result& result : read_message<SyncRequest>(input).results) {
        check_files(result.products.files);
        blobs_of(result);
      }
    });

const Target sync_replies(
    "sync-reply",
    {R"({"receipts":[{"attempt":4,"verdict":"not-yours"}],"jobs":[{"id":1,"app":"command"}],"poll_time":20,)"
     R"("leases":[{"attempt":6,"resources":{"cpus":1},"data":{"values":["v"]},"plan":{"workers":2}}]})"},
    [](std::string_view input) { read_message<SyncReply>(input); });

const Target file_names("file-name", {"a/b.txt", "µ/", "a/../b"}, [](std::string_view input) {
  check_file_name(input);
  const std::filesystem::path path(input);
  assert(path.is_relative() && std::count(path.begin(), path.end(), "..") == 0);
});

}  // namespace
}  // namespace traygrid::fuzz
