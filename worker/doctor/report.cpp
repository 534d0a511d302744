#include "worker/doctor/report.hpp"

#include <fmt/format.h>

#include "common/os/host.hpp"
#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::doctor {
namespace {

// The path of a home folder holds its owner's name.
std::string without_home(std::string text) {
  for (const char* variable : {"HOME", "USERPROFILE"}) {
    const std::string home = environment_variable(variable).value_or("");
    if (!std::filesystem::path(home).has_relative_path()) continue;
    for (std::size_t at = 0; (at = text.find(home, at)) != std::string::npos; ++at) {
      const unsigned char next = text.c_str()[at + home.size()];
      if (std::isalnum(next) == 0 && next != '-' && next != '_') text.replace(at, home.size(), "~");
    }
  }
  return text;
}

}  // namespace

void Report::heading(std::string_view text) {
  if (has_begun_) print("", "");
  print("", text);
}

void Report::good(std::string_view text) { print("  ok    ", text); }

void Report::note(std::string_view text) { print("  -     ", text); }

void Report::failure(std::string_view text, const std::string& remedy) {
  print("  FAIL  ", text);
  ++failures_;
  if (std::ranges::count(remedies_, remedy) == 0) remedies_.push_back(remedy);
}

void Report::finish() {
  if (failures_ == 0) return heading("No check failed.");
  heading(fmt::format("{} failed. To mend that:", counted(failures_, "check")));
  for (const std::string& remedy : remedies_) print("  * ", remedy);
}

void Report::print(std::string_view mark, std::string_view text) {
  has_begun_ = true;
  fmt::print("{}{}\n", mark, printable(without_home(std::string(text))));
  std::fflush(stdout);
}

}  // namespace traygrid::doctor
