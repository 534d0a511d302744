#include "kernels/formats/star.hpp"

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "kernels/host/local_files.hpp"
#include "tests/common/base/refusal.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/reference_data.hpp"

namespace traygrid {
namespace {

// Each table as "block(labels)[row][row]".
std::string outline(const std::string& text) {
  MemoryFiles files;
  files["a.star"] = text;
  std::string found;
  for (StarReader reader(files, "a.star"); reader.next_table();) {
    found += fmt::format("{}({})", reader.table().block, fmt::join(reader.table().labels, ","));
    while (reader.next_row()) found += fmt::format("[{}]", fmt::join(reader.row(), "|"));
  }
  return found;
}

// Each table as "block rows x columns;".
std::string sizes(const std::string& name) {
  std::string found;
  const std::string path = reference_folder + "cryoem/star/" + name;
  for (StarReader reader(LocalFiles(), path); reader.next_table();) {
    int rows = 0;
    while (reader.next_row()) ++rows;
    found += fmt::format("{} {}x{};", reader.table().block, rows, reader.table().labels.size());
  }
  return found;
}

const std::string sample = R"(# version 50001
data_general
_size 4 # a remark
_title 'two words'
data_empty
loop_
_a #1
data_
loop_
_a #1
_b #2
data_1/x.mrc "it's # here"

# a remark
'' 5'6"
data_last
_end 1)";

TEST_CASE("a STAR file reads alike however it was saved") {
  const std::string wanted =
      "general(size,title)[4|two words]empty(a)(a,b)[data_1/x.mrc|it's # here][|5'6\"]last(end)[1]";
  for (const char* line_end : {"\n", "\r\n", "\r", " \t\n\t"}) {
    CHECK(outline(replace_all(sample, "\n", line_end)) == wanted);
    CHECK(outline("\uFEFF" + replace_all(sample + '\n', "\n", line_end)) == wanted);
  }
  CHECK(outline("DATA_x\nLOOP_\n_a\n_b\n1\t2\n") == "x(a,b)[1|2]");
  CHECK(outline("").empty());
}

TEST_CASE("tables are found without reading their rows") {
  MemoryFiles files;
  files["a.star"] = sample;
  std::vector<std::uint64_t> lines;
  for (StarReader reader(files, "a.star"); reader.next_table();) lines.push_back(reader.line());
  CHECK(lines == std::vector<std::uint64_t>{3, 6, 9, 17});
}

TEST_CASE("lines are counted rightly wherever a chunk ends") {
  std::string rows;
  for (int i = 0; i < 100'000; ++i) rows += "1\r\n";
  for (const char* padding : {"", " ", "  "})
    CHECK_REFUSED(outline(padding + ("loop_\r\n_a\r\n" + rows) + "1 2\r\n"), "a.star line 100003:");
}

TEST_CASE("what is not STAR is refused, by its line") {
  CHECK_REFUSED(outline("data_\nloop_\n_a\n_b\n1 2\n3"), "a.star line 6: the row has 1 values for 2 columns");
  CHECK_REFUSED(outline("data_\nloop_\n_a\n'1 2\n"), "line 4: a quote is not closed");
  CHECK_REFUSED(outline("data_\nloop_\n_a\n_A\n"), "line 4: the table has _A twice");
  CHECK_REFUSED(outline("\nname,angle\n"), "line 2: 'name,angle' stands outside any table");
  CHECK_REFUSED(outline(std::string("\x1F\x8B\x08\0", 4)), "unpack it");
  CHECK_REFUSED(outline("data_\n" + std::string(TextLines::longest_bytes + 1, 'x')), "line 2: a line may");
  std::string wide = "loop_\n";
  for (std::size_t i = 0; i <= StarReader::most_columns; ++i) wide += fmt::format("_c{}\n", i);
  CHECK_REFUSED(outline(wide), "at most 1000 columns");
}

TEST_CASE("any value that is written reads back") {
  for (const std::string_view value :
       {"", " ", "a b", "#1", "_x", "data_x", "loop_", "'", "\"a\" b", "\uFEFFé"}) {
    for (const bool is_loop : {true, false}) {
      MemoryFiles files;
      StarWriter writer(files, "out");
      writer.begin_table({"t", {"a"}, is_loop});
      writer.write_row(std::span(&value, 1));
      writer.finish();
      CHECK(outline(files["out"]) == fmt::format("t(a)[{}]", value));
    }
  }
  MemoryFiles files;
  StarWriter writer(files, "out");
  writer.begin_table({"t", {"a"}});
  CHECK_REFUSED(writer.write_row(std::vector<std::string_view>{"a\nb"}), "out cannot hold");
}

TEST_CASE("only whole, finite numbers count as numbers") {
  CHECK(star_number("+1.5e+02") == 150);
  CHECK(star_number("000012") == 12);
  for (const char* text : {"", "nan", "-inf", "1e999", "1,5", "1.5x", "<NA>"}) CHECK(!star_number(text));
}

TEST_CASE("real STAR files have their known tables" * needs_reference_data()) {
  CHECK(sizes("sample_particles_relion30.star") == "model_class_1 17x29;");
  CHECK(sizes("relion31_crlf.star") == "optics 1x9;particles 5x26;");
  CHECK(sizes("relion31.v2.star") == "particles 5x26;optics 1x9;");
  CHECK(sizes("relion5.star") == "optics 1x18;particles 17x26;");
  CHECK(sizes("postprocess.star") == "general 1x6;fsc 49x7;guinier 49x3;");
  CHECK(sizes("loop_double_quote.star") == " 2x8;");
  CHECK(sizes("empty_loop.star") == " 0x1;");
}

}  // namespace
}  // namespace traygrid
