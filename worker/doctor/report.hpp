// What the doctor prints: a line for each thing that it has looked at, and then what would mend the failures.
#pragma once

#include <string>
#include <vector>

namespace traygrid::doctor {

// Each line is printed at once, so a report that hangs shows where.
class Report {
 public:
  void heading(std::string_view text);
  void good(std::string_view text);
  // For what is neither good nor bad, such as a machine without a GPU.
  void note(std::string_view text);
  void failure(std::string_view text, const std::string& remedy);

  int failures() const { return failures_; }
  // Prints the count of failures, and each remedy once.
  void finish();

 private:
  void print(std::string_view mark, std::string_view text);

  bool has_begun_ = false;
  int failures_ = 0;
  std::vector<std::string> remedies_;
};

}  // namespace traygrid::doctor
