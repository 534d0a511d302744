#include "cli/terminal/output.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "common/os/host.hpp"
#include "common/program.hpp"
#include "common/text/printable.hpp"

namespace traygrid::cli {
namespace {

std::size_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) std::_Exit(exit_status::done);
  throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
}

void print_untrusted(std::string_view text) {
  stdout_is_terminal() ? print(printable(text, "\n\r\t")) : print(text);
}

void say_line(std::string_view line) { std::fputs((printable(line) + '\n').c_str(), stderr); }

std::string readable_time(std::string iso) {
  return iso.replace(iso.find('T'), 1, " ").replace(iso.find('Z'), 1, " UTC");
}

std::string format_table(const std::vector<Cells>& rows) {
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> widths;
  for (const Cells& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters_in(printable(row[i])));
  }
  std::string text;
  for (const Cells& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += cell + std::string(widths[i] + gap - characters_in(cell), ' ');
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace traygrid::cli
