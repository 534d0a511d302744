// Reads a table of parameters from CSV or TSV, however a person or a spreadsheet saved it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/table_rows.hpp"

namespace traygrid {

struct Table {
  std::vector<std::string> columns;  // Distinct and not empty.
  TableRows rows;                    // Each as long as `columns`.
};

inline constexpr std::size_t max_table_bytes = 256 << 20;

// Most programs read "0,5" as 0 without complaint, yet the same letters may be a pair, or a thousand and
// more.
enum class DecimalComma { refuse, convert, keep };

// What a user can say about a table that its file does not.
struct TableOptions {
  std::string encoding;  // A name that iconv knows, or empty.
  DecimalComma decimal_comma = DecimalComma::refuse;
};

// `file_name` is for messages. `used_columns` are the names that the job's command may refer to: they settle
// which line is the header when the file alone cannot. Throws bad_input, naming the line, for what is
// malformed or ambiguous.
Table parse_table(std::string_view bytes, std::string_view file_name,
                  const std::vector<std::string>& used_columns = {},
                  const TableOptions& options = {.decimal_comma = DecimalComma::keep});

}  // namespace traygrid
