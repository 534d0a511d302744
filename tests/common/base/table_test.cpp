#include "common/base/table.hpp"

#include "tests/common/base/refusal.hpp"

namespace traygrid {
namespace {

using Rows = std::vector<std::vector<std::string>>;

struct Cells {
  std::vector<std::string> columns;
  Rows rows;

  bool operator==(const Cells&) const = default;
};

Cells cells_of(std::string_view text, const std::vector<std::string>& used = {}) {
  const Table table = parse_table(text, "t.csv", used);
  Rows rows(table.rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = table.rows[i];
  return {table.columns, rows};
}

Rows rows_of(std::string_view text, const std::vector<std::string>& used = {}) {
  return cells_of(text, used).rows;
}

const Cells plain{{"alpha", "name"}, {{"0.5", "µ"}, {"2", "b"}}};

TEST_CASE("a table reads the same however it was saved, whether or not the command uses its columns") {
  for (const std::string text : {
           "alpha,name\n0.5,µ\n2,b",
           "\uFEFFalpha,name\r\n0.5,µ\r\n2,b\r\n",
           "alpha,name\r0.5,µ\r2,b\r",
           "alpha;name\n0.5;µ\n2;b\n",
           "alpha\tname\n0.5\tµ\n2\tb\n",
           "alpha | name\n0.5 | µ\n2 | b\n",
           "sep=;\nalpha;name\n0.5;µ\n2;b\n",
           "\"sep=:\"\nalpha:name\n0.5:µ\n2:b\n",
           "\"alpha\", \"name\"\n\"0.5\", \"µ\"\n 2 , b \n",
           "\n,,\nalpha,name,,\n0.5,µ,,\n,,,\n  \n2,b\n,,,\n",
           ",alpha,name\n0,0.5,µ\n1,2,b\n",
           "Sweep of May\nalpha,name\n0.5,µ\n2,b\n",
           "Sweep of May;\n;\nalpha;name\n0.5;µ\n2;b\n",
           "Sweep, May\n\nalpha;name\n0.5;µ\n2;b\n",
           "# it's \"new\", see\nalpha,name\n0.5,µ\n# 1,a\n#later\n2,b\n",
           "# alpha,name\nalpha,name\n0.5,µ\n2,b\n",
           "alpha,name\n0.5,µ\n\uFEFFalpha,name\n2,b\n",
       }) {
    CAPTURE(text);
    CHECK(cells_of(text, {"alpha"}) == plain);
    CHECK(cells_of(text) == plain);
  }
}

TEST_CASE("the columns that the command uses settle what the file alone cannot") {
  for (const std::string text :
       {"Sweep, May\nalpha,name\n0.5,µ\n2,b\n", "Run:,7\nBy:,Ana\nalpha,name\n0.5,µ\n2,b\n",
        "alpha  name\n0.5    µ\n2      b\n", "# alpha name\n0.5 µ\n2 b\n"}) {
    CAPTURE(text);
    CHECK(cells_of(text, {"alpha", "print"}) == plain);
  }
  CHECK(rows_of("Sweep\nalpha\n1\n2\n", {"alpha"}) == Rows{{"1"}, {"2"}});
  CHECK(rows_of("name\nDoe, Jo\nRoe, Al\n", {"name"}) == Rows{{"Doe, Jo"}, {"Roe, Al"}});
}

TEST_CASE("a value that equals a placeholder does not become the header") {
  CHECK(rows_of("mode,n\nfast,1\nprint,2\n", {"print"}) == Rows{{"fast", "1"}, {"print", "2"}});
}

TEST_CASE("a header written as a comment names the columns") {
  CHECK(cells_of("# a,b\n1,2\n") == Cells{{"a", "b"}, {{"1", "2"}}});
  CHECK(cells_of("#,b\n1,2\n") == Cells{{"#", "b"}, {{"1", "2"}}});
}

TEST_CASE("cells stay text") {
  CHECK(rows_of("a;b\n0,5;007\n") == Rows{{"0,5", "007"}});
  CHECK(rows_of("a\n0,5\n1,5\n") == Rows{{"0,5"}, {"1,5"}});
  CHECK(rows_of("a,b\r\n\" x,\"\"y\"\"\r\nz\",5\" disk\r\n") == Rows{{" x,\"y\"\nz", "5\" disk"}});
  CHECK(rows_of("a,b\n,1\n2,\n") == Rows{{"", "1"}, {"2", ""}});
  CHECK(rows_of("colour,n\n#f00,1\n#0f0,2\n") == Rows{{"#f00", "1"}, {"#0f0", "2"}});
}

// The cells of the column "a", which are given one a line.
std::vector<std::string> column_of(std::string_view cells, const TableOptions& options) {
  const Table table = parse_table("a\n" + std::string(cells), "t.csv", {"a"}, options);
  std::vector<std::string> column(table.rows.size());
  for (std::size_t i = 0; i < column.size(); ++i) column[i] = table.rows[i].front();
  return column;
}

TEST_CASE("a decimal comma is refused until it is said what it means") {
  using Column = std::vector<std::string>;
  const TableOptions convert{.decimal_comma = DecimalComma::convert};
  CHECK_REFUSED(column_of("1\n\nNA\n0,5\n", {}), "line 5: '0,5' in column 'a'");
  CHECK_REFUSED(column_of("not known, see notes\n1,234\n", {}), "to pass it as 1.234");
  CHECK(column_of("0,5\n", {.decimal_comma = DecimalComma::keep}) == Column{"0,5"});
  CHECK(column_of("-0,5E-3\n1.234,5\n1\u202F234,5\n7\n0.25\nNA\n", convert) ==
        Column{"-0.5E-3", "1234.5", "1234.5", "7", "0.25", "NA"});
  CHECK_REFUSED(column_of("0,5\n1.234\n", convert), "line 3: among the decimal commas");
}

TEST_CASE("commas in lists and in text are no decimal commas") {
  for (const char* cells : {"1,2\n1,2,3\n", "x,y\n1,2\n", "1, 2\n", "0.5,1.5\n", "1,2-dichloroethane\n"}) {
    CAPTURE(cells);
    const auto kept = column_of(cells, {.decimal_comma = DecimalComma::keep});
    CHECK(column_of(cells, {}) == kept);
    CHECK(column_of(cells, {.decimal_comma = DecimalComma::convert}) == kept);
  }
}

TEST_CASE("a table is read in the encoding that is named") {
  CHECK(column_of("\xA3\xF3\x64\x9F\n", {.encoding = "windows-1250"}).front() == "Łódź");
  CHECK_REFUSED(column_of("\xFF\n", {.encoding = "utf-8"}), "is not text in utf-8");
  CHECK_REFUSED(column_of("x\n", {.encoding = "runes"}), "knows no encoding 'runes'");
}

TEST_CASE("the header is found whatever the case of its names, also below a title that is one of them") {
  CHECK(cells_of("Run:,7\nAlpha,Name\nx,y\n", {"alpha"}).columns ==
        std::vector<std::string>{"Alpha", "Name"});
  CHECK(cells_of("Alpha\nalpha,name\n0.5,µ\n2,b\n", {"alpha"}) == plain);
}

TEST_CASE("what is malformed or ambiguous is refused by line") {
  CHECK_REFUSED(rows_of("a,b\n\"x\ny\",2\n0,5,1\n"), "line 4: '1' stands in column 3");
  CHECK_REFUSED(rows_of("a,b\n1,2\n3\n"), "line 3: '3' has 1 of the 2 cells");
  CHECK_REFUSED(rows_of("a,b\n\"x,1\n\"y\",2\n", {"a"}), "line 2: a quote opens");
  CHECK_REFUSED(rows_of("a,a\n1,2\n"), "two columns are named 'a'");
  CHECK_REFUSED(rows_of("1,2\n3,4\n"), "line 1: '1,2' holds values");
  CHECK_REFUSED(rows_of("a,b\n1,2\n#3,4\n"), "line 3: '#3,4' could be a row or a comment");
  CHECK_REFUSED(rows_of("a;b,c\n1;2,3\n"), "sep=;");
  CHECK_REFUSED(rows_of("sep=§\na§b\n1§2\n"), "sep= must be ASCII");
  CHECK_REFUSED(rows_of("sep=#\na#b\n#2\n"), "and not #");
  CHECK_REFUSED(rows_of("Sweep\nalpha\n1\n2\n"), "line 1 ('Sweep') or line 2 ('alpha')");
  CHECK_REFUSED(rows_of("name\nDoe, Jo\nRoe, Al\n"), "line 1 ('name') or line 2");
  CHECK_REFUSED(rows_of("a,b\n,\n"), "no rows");
  CHECK_REFUSED(rows_of("\n"), "t.csv is empty");
}

TEST_CASE("a million rows are read, and a table past the limits is refused") {
  std::string text = "n,name\n";
  for (int row = 0; row < 1'000'000; ++row) text += std::to_string(row) + ",x\n";
  const Rows rows = rows_of(text);
  CHECK(rows.size() == 1'000'000);
  CHECK(rows.back()[0] == "999999");

  std::string wide = "c";
  for (int column = 0; column < 1000; ++column) wide += ",c" + std::to_string(column);
  CHECK_REFUSED(rows_of(wide), "limit of 1000 columns");
}

}  // namespace
}  // namespace traygrid
