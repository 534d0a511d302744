#include <doctest/doctest.h>

#include <random>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/work.hpp"

namespace traygrid {
namespace {

std::vector<std::int64_t> members(const IndexSet& set) {
  std::vector<std::int64_t> all;
  for (auto index = set.first(); index; index = set.after(*index)) all.push_back(*index);
  return all;
}

TEST_CASE("an array lists its numbers in order, and survives being written out") {
  const IndexSet set = IndexSet::parse("20-29:4, 0,5-7");
  CHECK(members(set) == std::vector<std::int64_t>{0, 5, 6, 7, 20, 24, 28});
  CHECK(set.size() == 7);
  CHECK(set.contains(24));
  CHECK_FALSE(set.contains(25));
  CHECK(members(IndexSet::parse(set.text())) == members(set));
}

TEST_CASE("a malformed array is refused") {
  for (const char* text :
       {"", "1-", "-3", "5-1", "1-5:0", "1-5,5", "1,,2", "1.5", "3:2", "1-99999999999999999999"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(IndexSet::parse(text), Error);
  }
}

TEST_CASE("no file name leads out of its folder") {
  for (const char* name : {"", "/", "/a", "..", "a/../b", "a//b", "./a", "a/.", "a\nb", "\xff"}) {
    CAPTURE(name);
    CHECK_THROWS_AS(check_file_name(name), Error);
  }
  for (const char* name : {"a", "a/b c.txt", "..a", "empty/", "µ"}) CHECK_NOTHROW(check_file_name(name));
  CHECK_THROWS_AS(check_files(std::vector<File>{{"a"}, {"a.b"}, {"a/b"}}), Error);
}

TEST_CASE("any bytes survive base64") {
  std::mt19937 random(1);
  for (std::string bytes; bytes.size() < 50; bytes += static_cast<char>(random()))
    CHECK(from_base64(to_base64(bytes)) == bytes);
}

TEST_CASE("malformed base64 is refused, not read as other bytes") {
  for (const char* text : {"a*==", " ", "YQ==\n", "YQ==YQ==", "====", "YQ"})
    CHECK_THROWS_AS(from_base64(text), Error);
}

TEST_CASE("an invite reads the same however it was pasted") {
  const Access access{{"https://[::1]:7447", "https://b:1", "http://c:2"}, std::string(64, 'a'), "secret"};
  const Access read = parse_invite(" '" + format_invite(access) + "'\r\n");
  CHECK(read.urls == access.urls);
  CHECK(read.pin == access.pin);
  CHECK(read.token == access.token);
  for (const char* line : {"https://a:1/", "ftp://a/#token=t", "https://a:99999/#token=t",
                           "https://a/#token=t&pin=abc", "https://a/#token=t&also=htt"}) {
    CHECK_THROWS_AS(parse_invite(line), Error);
  }
}

TEST_CASE("a message survives JSON, and a reader ignores what a later version adds") {
  const Result sent{.attempt = {7},
                    .outcome = Outcome::refused,
                    .error = "\"why\"\n",
                    .runtime = std::chrono::milliseconds(1501)};
  const auto read = from_json<Result>(to_json(sent).insert(1, R"("new": [1, {}], )"));
  CHECK(to_json(read) == to_json(sent));
  CHECK(read.runtime == sent.runtime);
}

TEST_CASE("a table survives JSON, and null means absent") {
  const std::string rows = R"("rows":[["","µ"],[],["a\"b"]])";
  const auto job = from_json<Submission>(R"({"env": {"A": null}, "after": null, "table": {)" + rows + "}}");
  CHECK(job.table->rows[0] == std::vector<std::string>{"", "µ"});
  CHECK(to_json(job).find(rows) != std::string::npos);
  CHECK(job.env.empty());
  CHECK(job.after.empty());
  CHECK(from_json<Submission>(R"({"after": 3})").after == std::vector<JobId>{{3}});
  CHECK(from_json<Submission>(R"({"after": [3, 4]})").after == std::vector<JobId>{{3}, {4}});
}

TEST_CASE("JSON that would fill the memory is refused") {
  std::string objects = "[";
  for (std::size_t i = 0; i < json::max_objects; ++i) objects += "{},";
  CHECK_THROWS_WITH(from_json<std::vector<File>>(objects + "{}]"),
                    doctest::Contains("more than 4000000 objects"));
}

TEST_CASE("an error in JSON names its place") {
  CHECK_THROWS_WITH(from_json<Submission>(R"({"inputs": [{}, {"parts": [{"size": "1"}]}]})"),
                    "inputs[1].parts[0].size must be a whole number");
  CHECK_THROWS_AS(from_json<Submission>(R"({"priority": 18446744073709551615})"), Error);
}

}  // namespace
}  // namespace traygrid
