#include "common/base/params.hpp"

#include <fmt/format.h>

namespace traygrid {

std::string to_string(const Value& value) {
  struct Printer {
    std::string operator()(bool flag) const { return flag ? "true" : "false"; }
    std::string operator()(double number) const { return fmt::format("{}", number); }
    std::string operator()(const std::string& text) const { return text; }
    std::string operator()(const std::vector<std::string>& words) const {
      return fmt::format("{}", fmt::join(words, " "));
    }
  };
  return std::visit(Printer{}, value);
}

}  // namespace traygrid
