// What people type, and the tables that they save.
#include "common/base/text.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "common/base/table.hpp"
#include "common/protocol/index_set.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/text/placeholders.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"
#include "tests/fuzz/target.hpp"

namespace traygrid::fuzz {
namespace {

using namespace std::string_literals;

const Target encodings("encoding",
                       {"a\r\nb\r", "\xef\xbb\xbfµm", "5 \xb5m", "\xff\xfex\0\n\0"s, "\xff\xfe\0\0x\0\0\0"s},
                       [](std::string_view input) {
                         const std::string text = decode_text(input, "file");
                         assert(json::can_carry(text) && text.find('\r') == std::string::npos);
                         assert(json::can_carry(excerpt(text)));
                       });

const Target tables("table",
                    {"a,b\n1,\"x,\"\"y\"\"\"\n", "sep=;\r\na;b\r\n0,5;2\r\n", "# note\n# a\tb\n1\t2\n",
                     "a  b\n1  'x y'\n", "a|b|\n1|2|\n"},
                    [](std::string_view input) {
                      const auto used = input.size() % 2 == 0 ? std::vector<std::string>{"a", "b"}
                                                              : std::vector<std::string>{};
                      const Table table = parse_table(input, "table", used);
                      const std::set<std::string> names(table.columns.begin(), table.columns.end());
                      assert(names.size() == table.columns.size() && !names.contains(""));
                      for (std::size_t i = 0; i < table.rows.size(); ++i) {
                        const std::vector<std::string> row = table.rows[i];
                        assert(row.size() == names.size() && std::ranges::all_of(row, json::can_carry));
                      }
                      const TableOptions converting{.decimal_comma = DecimalComma::convert};
                      assert(parse_table(input, "table", used, converting).rows.size() == table.rows.size());
                    });

const Target index_sets("index-set", {"1-100", "0-90:10", "1, 5,10-999999999999999:99999999999999"},
                        [](std::string_view input) {
                          constexpr std::int64_t longest_walk = 200;
                          const IndexSet set = IndexSet::parse(input);
                          assert(surely([&] { return IndexSet::parse(set.text()); }).text() == set.text());
                          std::int64_t count = 0;
                          for (auto index = set.first(); index && count < longest_walk;
                               index = set.after(*index), ++count)
                            assert(set.contains(*index));
                          assert(count == std::min(set.size(), longest_walk));
                        });

const Target sizes("size", {"512M", "1.5 GB", "900000TiB"},
                   [](std::string_view input) { format_size(parse_size(input)); });

const Target durations("duration", {"500ms", "1h 30min", "2.5d", "1:30:00"}, [](std::string_view input) {
  const auto time = parse_duration(input);
  assert(time.count() >= 0);
  format_duration(time);
});

const Target numbers("number", {"-12", "+0,5", "1.5e300"}, [](std::string_view input) {
  assert(std::isfinite(parse_decimal(input).value_or(0)));
  if (const auto whole = parse_integer(input)) assert(parse_decimal(input) == static_cast<double>(*whole));
});

const Target placeholders("placeholders", {"{a}-{index}.txt", "awk '{print {a}}' }{"},
                          [](std::string_view input) {
                            const std::vector<std::string> columns{"a", "index"};
                            const std::vector<std::string> themselves{"{a}", "{index}"};
                            assert(fill_placeholders(input, {1, columns, themselves}) == input);
                            for (const std::string& name : braced_names(input))
                              assert(input.find('{' + name + '}') != input.npos);
                          });

const Target control_characters("printable", {"a\x1b[2J\xc2\x9b"}, [](std::string_view input) {
  const std::string shown = printable(input);
  assert(printable(shown) == shown);
});

}  // namespace
}  // namespace traygrid::fuzz
