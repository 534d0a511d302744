#include "common/base/text.hpp"

#include "tests/common/base/refusal.hpp"

namespace traygrid {
namespace {

using namespace std::string_view_literals;

TEST_CASE("text decodes the same from every usual encoding and line end") {
  for (std::string_view bytes : {"µ\nb"sv, "\uFEFFµ\r\nb"sv, "\xB5\rb\x1A"sv, "\xFF\xFE\xB5\0\r\0\n\0b\0"sv,
                                 "\xFE\xFF\0\xB5\0\n\0b"sv, "\xFF\xFE\0\0\xB5\0\0\0\n\0\0\0b\0\0\0"sv}) {
    CHECK(decode_text(bytes, "t") == "µ\nb");
  }
}

TEST_CASE("bytes that would lie past the end of Unicode are not taken for UTF-8") {
  CHECK(decode_text("\xF6\xBB\xBF\xBB", "t") == "ö»¿»");
  CHECK(!to_utf8("\xF4\x90\x80\x80", "UTF-8"));
  CHECK(to_utf8("\xF4\x8F\xBF\xBF", "UTF-8") == "\U0010FFFF");
}

TEST_CASE("a file that is not text is refused with the way out") {
  CHECK_REFUSED(decode_text("PK\3\4....", "p.xlsx"), "p.xlsx is a workbook");
  CHECK_REFUSED(decode_text("a\0b"sv, "p.bin"), "save it as plain text");
  CHECK_REFUSED(decode_text("\xFF\xFEz", "cut.txt"), "cut.txt");
}

TEST_CASE("a decimal is the whole text, and finite") {
  CHECK(parse_decimal("+1,5") == 1.5);
  CHECK(parse_decimal("-.5e1") == -5);
  for (const char* text : {"", "1.2.3", "1,000.5", "2x", "nan", "inf", "1e999", "+-1"})
    CHECK(!parse_decimal(text));
}

TEST_CASE("an excerpt is short and ends between letters") {
  CHECK(excerpt("one\ntwo") == "one...");
  CHECK(excerpt(std::string(59, 'a') + "µµ") == std::string(59, 'a') + "...");
}

}  // namespace
}  // namespace traygrid
