// Handles on a JSON document that keep the JSON library, which is slow to compile, in one source file.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "common/base/params.hpp"

namespace traygrid::json {

inline constexpr int max_depth = 64;

// Programs ignore members that they do not know, so that versions can mix; people are told of their typing
// errors.
enum class Unknown { ignore, refuse };
enum class Layout { one_line, indented };

// A value being read. Each accessor throws bad_input, naming the value's place, if it is of another type.
class In {
 public:
  In(const nlohmann::json& node, Unknown unknown) : node_(&node), unknown_(unknown) {}

  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  double number() const;
  std::chrono::milliseconds duration() const;
  const std::string& text() const;
  Value value() const;

  std::size_t length() const;
  In element(std::size_t index) const;
  // Visits the members that are not null.
  void for_each(const std::function<void(const std::string&, const In&)>& visit) const;

  void note_unknown() const;
  [[noreturn]] void refuse(std::string_view wanted) const;

 private:
  In child(const nlohmann::json& node, const std::string* key, std::size_t index) const;
  std::string place() const;

  const nlohmann::json* node_;
  Unknown unknown_;
  const In* parent_ = nullptr;
  const std::string* key_ = nullptr;
  std::size_t index_ = 0;
};

// A value being written; null until it is set.
class Out {
 public:
  explicit Out(nlohmann::json& node) : node_(&node) {}

  void set(const Value& value);
  void set_integer(std::int64_t number);
  void make_array();
  void make_object();
  Out append();
  Out member(std::string_view key);

 private:
  nlohmann::json* node_;
};

void parse(std::string_view text, Unknown unknown, const std::function<void(const In&)>& read);
std::string print(const std::function<void(Out)>& write, Layout layout);

// JSON carries only valid UTF-8; `print` replaces anything else.
bool can_carry(std::string_view text);

}  // namespace traygrid::json
