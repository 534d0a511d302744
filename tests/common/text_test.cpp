#include "common/base/text.hpp"

#include <doctest/doctest.h>

#include "common/base/error.hpp"
#include "common/results/pack_files.hpp"
#include "common/text/input_paths.hpp"
#include "common/text/placeholders.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

TEST_CASE("placeholders are filled once, and other braces are left alone") {
  const std::vector<std::string> columns{"a", "b"};
  const std::vector<std::string> values{"{b}", ""};
  const Row row{7, columns, values};
  CHECK(fill_placeholders("{a}-{b}-{index}", row) == "{b}--7");
  CHECK(fill_placeholders("} {print} {{index}} {c} {", row) == "} {print} {7} {c} {");
}

TEST_CASE("placeholders ignore case where that leaves one meaning") {
  const std::vector<std::string> columns{"Label", "path", "T", "t", "Ab", "AB"};
  const std::vector<std::string> values{"low", "p", "300", "5", "x", "y"};
  const Row row{7, columns, values};
  CHECK(fill_placeholders("{label} {LABEL} {Index} {T} {t}", row) == "low low 7 300 5");
  CHECK(fill_placeholders("${PATH} ${INDEX} ${path}", row) == "${PATH} ${INDEX} $p");
  CHECK_NOTHROW(check_placeholders("{label} {t} {AB} ${ab}", columns));
  CHECK_THROWS_AS(check_placeholders("{ab}", columns), Error);
}

TEST_CASE("an input that is absolute or leads upwards arrives under its last part") {
  for (const char* path :
       {"/d/x", "/d/x/", "../x", "a/../../x", "a/../x", "C:\\d\\x", "..\\x", R"(\\host\d\x)"})
    CHECK(new_name_of_input(path) == "x");
  for (const char* path : {"x", "./d/x", "d/..x", "..", "/", ""}) CHECK(!new_name_of_input(path));
}

TEST_CASE("a command's words name the inputs as they arrive, and other paths stay") {
  const std::set<std::string> there{"a b.txt", "run", "-n", "d", "d/x", "d/y z"};
  InputPaths paths([&](const std::string& name) {
    if (!there.contains(name)) return InputPaths::Entry::absent;
    return name == "run" ? InputPaths::Entry::program : InputPaths::Entry::plain;
  });
  for (const char* path : {"/in/a b.txt", "/in/run", "../-n", "/in/d/"}) paths.add(path);
  CHECK(paths.renamed_words("/in/run --f=/in/a b.txt <'../-n' /in/d/x,/in/d/*.c") ==
        "./run --f=a b.txt <'./-n' d/x,d/*.c");
  CHECK(paths.renamed_words("/in/d/y z") == "d/y z");
  for (const char* text : {"/in/runs", "/x/in/run", "/in/d/new", "/in"})
    CHECK(paths.renamed_words(text) == text);
  CHECK(paths.renamed_value("/in/d/") == "d/");
}

TEST_CASE("no two files get one name, and those that can keep their own") {
  const auto names_of = [](const std::vector<std::string>& names, const ClaimPath& claim) {
    PackDetail pack{.products = Products()};
    for (const std::string& name : names) pack.products->files.push_back({name});
    std::string listed;
    for (const File& file : files_of(pack, claim)) listed += file.name + ' ';
    return listed;
  };
  CHECK(names_of({"stdout", "stdout.collected", "stderr/x", "e/"}, {}) ==
        "1/stdout 1/stderr 1/stdout.collected-2 1/stdout.collected 1/stderr.collected/x 1/e/ ");
  std::set<std::string> taken;
  CHECK(names_of({"A/x", "A/X", "a/x", "STDOUT"}, [&](const std::string& path) {
          return taken.insert(lower_case(path)).second;
        }) == "1/stdout 1/stderr 1/A/x 1/A/X.collected 1/a.collected/x 1/STDOUT.collected ");
}

TEST_CASE("sizes and times are read as people type them") {
  CHECK(parse_size("1.5 GB") == 3U << 29);
  CHECK(parse_size("512m") == 1U << 29);
  CHECK(parse_size("100") == 100);
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("1:30:00") == 90min);
  CHECK(parse_duration("0.25") == 250ms);
  for (const char* text : {"", "-1", "1x", "nan", "1:30", "1e99"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(parse_size(text), Error);
    CHECK_THROWS_AS(parse_duration(text), Error);
  }
}

TEST_CASE("control characters are spelt out, and other text is not") {
  CHECK(printable("µ\x1b[2J\n\xc2\x9b") == "µ\\x1b[2J\\x0a\\u009b");
  CHECK(printable("a\xe2\x80\xae"
                  "b\xe2\x80\xac") == "a\\u202eb\\u202c");
  CHECK(printable("\x9b\xc0\x9b\xed\xa0\x80\xe2\x82") == "\\x9b\\xc0\\x9b\\xed\\xa0\\x80\\xe2\\x82");
  CHECK(printable("שלום 日本 🧪") == "שלום 日本 🧪");
}

}  // namespace
}  // namespace traygrid
