// Writes JSON front to back, without building a tree.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace traygrid::json {

enum class Layout { one_line, indented };

class Writer {
 public:
  void null();
  void boolean(bool flag);
  void integer(std::int64_t number);
  void number(double number);  // Null unless it is finite.
  void text(std::string_view text);

  // `fill` writes the elements.
  void list(const auto& fill) {
    open('[');
    fill();
    close(']');
  }

  // `fill` writes the members, each as `key` and a value.
  void object(const auto& fill) {
    open('{');
    fill();
    close('}');
  }
  Writer& key(std::string_view name);

  std::string finish(Layout layout) &&;

 private:
  void begin_value();
  void open(char bracket);
  void close(char bracket);

  std::string text_;
  bool needs_comma_ = false;
};

// JSON carries only valid UTF-8; the writer replaces anything else.
bool can_carry(std::string_view text);

}  // namespace traygrid::json
