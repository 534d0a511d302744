#include "common/results/packs_csv.hpp"

#include <algorithm>

#include "common/base/text.hpp"
#include "common/protocol/enum_names.hpp"

namespace traygrid {
namespace {

// A leading sign is left alone in numbers (-1.5e-3) and in plain words such as options (--fast).
bool reads_as_formula(std::string_view text) {
  if (text.empty()) return false;
  if (std::string_view("=@\t\r").find(text.front()) != std::string_view::npos) return true;
  if (text.front() != '+' && text.front() != '-') return false;
  for (std::size_t i = 1; i < text.size(); ++i) {
    const bool exponent_sign = text[i] == '+' && std::tolower(static_cast<unsigned char>(text[i - 1])) == 'e';
    const bool plain = std::isalnum(static_cast<unsigned char>(text[i])) != 0 ||
                       std::string_view("-_.,=").find(text[i]) != std::string_view::npos;
    if (!plain && !exponent_sign) return true;
  }
  return false;
}

// Quoted as RFC 4180 says, and with the apostrophe that tells a spreadsheet that it is text and no formula.
std::string cell(std::string text) {
  if (reads_as_formula(text)) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  return '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace

std::string csv_line(const std::vector<std::string>& cells) {
  std::string text;
  for (const std::string& each : cells) text += cell(each) + ',';
  text.back() = '\n';
  return text;
}

std::vector<std::string> packs_csv_columns(const std::vector<std::string>& columns) {
  const auto ours = [&](std::string name) {
    while (std::ranges::count(columns, name) > 0) name.insert(0, "pack_");
    return name;
  };
  std::vector<std::string> cells{ours("index")};
  cells.insert(cells.end(), columns.begin(), columns.end());
  for (const char* name :
       {"state", "exit_code", "attempts", "worker", "error", "peak_memory_bytes", "cpu_seconds"})
    cells.push_back(ours(name));
  return cells;
}

std::vector<std::string> packs_csv_cells(const PackDetail& pack) {
  std::vector<std::string> cells{std::to_string(pack.index)};
  cells.insert(cells.end(), pack.values.begin(), pack.values.end());
  cells.insert(
      cells.end(),
      {name_of(pack.state), pack.exit_code ? std::to_string(*pack.exit_code) : "",
       std::to_string(pack.attempts), pack.worker.value_or(""), pack.error.value_or(""),
       pack.peak_memory_bytes ? std::to_string(*pack.peak_memory_bytes) : "",
       pack.cpu_time ? fmt::format("{:.3f}", std::chrono::duration<double>(*pack.cpu_time).count()) : ""});
  return cells;
}

}  // namespace traygrid
