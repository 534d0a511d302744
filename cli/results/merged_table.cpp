#include "cli/results/merged_table.hpp"

#include <algorithm>
#include <numeric>

#include "cli/terminal/output.hpp"
#include "common/base/table_rows.hpp"
#include "common/protocol/result_table.hpp"
#include "common/results/packs_csv.hpp"
#include "common/text/quantities.hpp"
#include "common/text/url_parts.hpp"

namespace traygrid::cli {
namespace {

constexpr std::size_t piece_bytes = 1 << 20;
constexpr std::size_t max_columns = 16'384;  // As in a spreadsheet.

void write_in_order(const std::vector<std::string>& columns, const TableRows& rows,
                    const std::vector<std::size_t>& order,
                    const std::function<void(std::string_view)>& take) {
  std::string text;
  const auto add = [&](std::vector<std::string> cells) {
    cells.resize(columns.size());
    std::vector<std::string> ordered;
    ordered.reserve(order.size());
    for (const std::size_t place : order) ordered.push_back(std::move(cells[place]));
    text += csv_line(ordered);
    if (text.size() > piece_bytes) take(std::exchange(text, ""));
  };
  add(columns);
  for (std::size_t row = 0; row < rows.size(); ++row) add(rows[row]);
  take(text);
}

}  // namespace

void write_merged_table(Session& session, const JobStatus& job, const std::string& file,
                        const std::function<void(std::string_view)>& take) {
  std::vector<std::string> columns;  // In the order in which they came up, which the rows have too.
  TableRows rows;
  const std::string target = job_route(job.id, "/table?file=" + percent_encoded(file));
  ResultTable page;
  std::int64_t problems = 0;
  std::string first_problem;
  do {
    page = session.get<ResultTable>(target + (page.next ? "&after=" + *page.next : ""));
    for (const auto* group : {&page.parameters, &page.status, &page.results})
      std::ranges::copy_if(*group, std::back_inserter(columns),
                           [&](const std::string& name) { return std::ranges::count(columns, name) == 0; });
    if (columns.size() > max_columns)
      throw bad_input("--merge {}: the packs have more than {} columns in all: give the same names in each",
                      file, max_columns);
    for (const ResultTable::Row& row : page.items) {
      rows.begin_row();
      for (const std::string& name : columns) rows.add_cell(row.contains(name) ? row.at(name) : "");
    }
    if (problems == 0 && !page.problems.empty()) first_problem = page.problems.front();
    problems += std::ssize(page.problems);
  } while (page.next);

  std::vector<std::size_t> order(columns.size());  // In which they are written.
  std::iota(order.begin(), order.end(), 0);
  const auto status = order.begin() + std::ssize(page.parameters);
  const auto results = status + std::ssize(page.status);
  if (problems > 0 && results == order.end())
    throw bad_input(
        "--merge takes the JSON or CSV that each pack brings back, and no pack's {} can be read: {}", file,
        first_problem);
  std::rotate(status, results, order.end());
  if (problems > 0)
    say("warning: the table lacks the results of {}, such as {}", counted(problems, "pack"), first_problem);

  write_in_order(columns, rows, order, take);
}

}  // namespace traygrid::cli
