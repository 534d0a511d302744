#include "master/tables/result_file.hpp"

#include <doctest/doctest.h>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

using namespace std::string_literals;

// Such as "a=1 b=2 | a=3 b=4".
std::string cells_of(const std::string& name, const std::string& bytes) {
  std::string text;
  for (const NamedCells& row : read_result_file(bytes, name, "r").rows) {
    if (!text.empty()) text += " |";
    for (const auto& [column, cell] : row)
      text.append(text.empty() ? "" : " ").append(column).append("=").append(cell);
  }
  return text;
}

TEST_CASE("a result's table reads alike however it was saved") {
  for (const std::string bytes :
       {"a,b\n1.5,2\n3,4\n", "\xef\xbb\xbf\"a\",\"b\"\r\n1.5,2\r\n\r\n3,4", "a;b\n1,5;2\n3;4\n",
        "a\tb\n1.5\t2\n3\t4\n", "a   b\n 1.5 2\n 3   4\n", "# a b\n1.5 2\n3 4\n", "# a,b\n1.5,2\n3,4\n",
        ",a,b\n0,1.5,2\n1,3,4\n", "Results\na,b\n1.5,2\n3,4\n", "\n\na, b\n1.5, 2\n3, 4\n,\n",
        "sep=;\na;b\n1.5;2\n3;4\n", "Results\na;b\n1,5;2\n3;4\n"}) {
    CAPTURE(bytes);
    CHECK(cells_of("r.csv", bytes) == "a=1.5 b=2 | a=3 b=4");
  }
  CHECK(cells_of("r.csv",
                 "\xff\xfe"
                 "a\0\n\0"
                 "1\0"s) == "a=1");
}

TEST_CASE("rows without a header lose none to it") {
  CHECK(cells_of("r.csv", "1,2\n3,4\n") == "r.1=1 r.2=2 | r.1=3 r.2=4");
  CHECK(cells_of("stdout", "1\n2\n") == "r=1 | r=2");
  CHECK(cells_of("stdout", "converged\n") == "r=converged");
  CHECK(cells_of("r.csv", "a,b\n").empty());
}

TEST_CASE("a result's JSON is an object, a list of them, or one on each line") {
  CHECK(cells_of("r.json", R"({"a": {"b": 1e-7, "c": null}, "d": [1, "x"], "e": NaN, "f": "NaN"})") ==
        R"(a.b=1e-07 d=[1,"x"] e=NaN f=NaN)");
  CHECK(cells_of("r.json", R"({"seed": 18446744073709551615})") == "seed=18446744073709551615");
  CHECK(cells_of("r.json", "[{\"a\": 1},\n {\"a\": 2}]") == "a=1 | a=2");
  CHECK(cells_of("r.jsonl", "{\"a\": 1}\r\n\r\n{\"a\": 2}\r\n") == "a=1 | a=2");
  CHECK(cells_of("stdout", "[info] starting\n{\"a\": 1}\n") == "a=1");
}

TEST_CASE("a result that is cut short, or too wide, is refused") {
  CHECK_THROWS_AS(cells_of("r.json", R"({"a": )"), Error);
  CHECK_THROWS_AS(cells_of("r.json", ""), Error);
  CHECK_THROWS_AS(cells_of("r.csv", "a,b,c\n1,2,3\n4,5\n"), Error);
  CHECK_THROWS_AS(cells_of("r.json", std::string(10'000, '[')), Error);
  std::string wide = "0";
  for (int column = 0; column < 1000; ++column) wide += ",0";
  CHECK_THROWS_AS(cells_of("r.csv", wide), Error);
}

}  // namespace
}  // namespace traygrid
