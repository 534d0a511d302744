#include "common/base/text.hpp"

#include "tests/common/base/refusal.hpp"

namespace traygrid {
namespace {

using namespace std::string_view_literals;

TEST_CASE("UTF-8 decodes the same with or without its mark, and with any line end") {
  for (std::string_view bytes : {"µ\nb"sv, "\uFEFFµ\r\nb"sv, "µ\rb\x1A"sv})
    CHECK(decode_text(bytes, "t") == "µ\nb");
}

TEST_CASE("no other encoding is guessed, and any can be named") {
  for (const auto& [bytes, encoding] :
       {std::pair("\xB5\x80"sv, "windows-1252"), {"\xFF\xFE\xB5\0\xAC\x20"sv, "utf-16"}}) {
    CHECK_REFUSED(decode_text(bytes, "t"), "t is not plain text in UTF-8: save it as UTF-8");
    CHECK(to_utf8(bytes, encoding) == "µ€");
  }
}

TEST_CASE("a file that is not text is refused with the way out") {
  CHECK_REFUSED(decode_text("PK\3\4....", "p.xlsx"), "p.xlsx is a workbook");
  CHECK_REFUSED(decode_text("a\0b"sv, "p.bin"), "is not plain text");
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
