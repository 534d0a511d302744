#include <doctest/doctest.h>

#include "common/base/error.hpp"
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
  CHECK(fill_placeholders("} {print} {{index}} {A} {", row) == "} {print} {7} {A} {");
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
}

}  // namespace
}  // namespace traygrid
