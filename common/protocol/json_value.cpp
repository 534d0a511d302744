#include "common/protocol/json_value.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "common/base/error.hpp"

namespace traygrid::json {
namespace {

using Json = nlohmann::json;

// Looks before parsing, so that megabytes of brackets cost no memory.
void check_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') quoted = !quoted;
    if (quoted && c == '\\') ++i;
    if (!quoted && (c == ']' || c == '}')) depth = std::max(depth - 1, 0);
    if (!quoted && (c == '[' || c == '{') && ++depth > max_depth) {
      throw bad_input("the JSON is nested more than {} levels deep", max_depth);
    }
  }
}

}  // namespace

bool In::boolean() const {
  if (!node_->is_boolean()) refuse("true or false");
  return node_->get<bool>();
}

std::int64_t In::integer(std::int64_t least, std::int64_t most) const {
  if (!node_->is_number_integer()) refuse("a whole number");
  const auto number = node_->get<std::int64_t>();
  const bool wrapped = node_->is_number_unsigned() && number < 0;
  if (wrapped || number < least || number > most) refuse(fmt::format("from {} to {}", least, most));
  return number;
}

double In::number() const {
  if (!node_->is_number()) refuse("a number");
  return node_->get<double>();
}

std::chrono::milliseconds In::duration() const {
  constexpr double longest = 1e9;
  if (!node_->is_number() || number() < 0 || number() > longest) refuse("a number of seconds");
  return std::chrono::milliseconds(std::llround(number() * 1000));
}

const std::string& In::text() const {
  if (!node_->is_string()) refuse("text in quotes");
  return node_->get_ref<const std::string&>();
}

Value In::value() const {
  if (node_->is_boolean()) return boolean();
  if (node_->is_number()) return number();
  if (node_->is_string()) return text();
  if (!node_->is_array()) refuse("a number, text, true, false or a list of texts");
  std::vector<std::string> words(length());
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = element(i).text();
  return words;
}

std::size_t In::length() const {
  if (!node_->is_array()) refuse("a list");
  return node_->size();
}

In In::element(std::size_t index) const { return child((*node_)[index], nullptr, index); }

void In::for_each(const std::function<void(const std::string&, const In&)>& visit) const {
  if (!node_->is_object()) refuse("an object");
  for (const auto& [key, node] : node_->get_ref<const Json::object_t&>()) {
    if (!node.is_null()) visit(key, child(node, &key, 0));
  }
}

void In::note_unknown() const {
  if (unknown_ == Unknown::refuse) throw bad_input("there is no field '{}'", place());
}

void In::refuse(std::string_view wanted) const {
  throw bad_input("{} must be {}", parent_ != nullptr ? place() : "the JSON", wanted);
}

In In::child(const Json& node, const std::string* key, std::size_t index) const {
  In child(node, unknown_);
  child.parent_ = this;
  child.key_ = key;
  child.index_ = index;
  return child;
}

std::string In::place() const {
  if (parent_ == nullptr) return "";
  const std::string outer = parent_->place();
  if (key_ == nullptr) return fmt::format("{}[{}]", outer, index_);
  return outer.empty() ? *key_ : outer + '.' + *key_;
}

void Out::set(const Value& value) {
  std::visit([&](const auto& held) { *node_ = held; }, value);
  constexpr double exact = 1e15;
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr && *number == std::floor(*number) && std::abs(*number) < exact) {
    set_integer(static_cast<std::int64_t>(*number));
  }
}

void Out::set_integer(std::int64_t number) { *node_ = number; }
void Out::make_array() { *node_ = Json::array(); }
void Out::make_object() { *node_ = Json::object(); }
Out Out::append() { return Out(node_->emplace_back()); }
Out Out::member(std::string_view key) { return Out((*node_)[std::string(key)]); }

void parse(std::string_view text, Unknown unknown, const std::function<void(const In&)>& read) {
  check_depth(text);
  Json document;
  try {
    document = Json::parse(text);
  } catch (const Json::exception& error) {
    constexpr std::size_t longest = 200;
    const std::string_view reason = error.what();
    throw bad_input("not valid JSON: {}", reason.substr(reason.find("] ") + 2, longest));
  }
  read(In(document, unknown));
}

std::string print(const std::function<void(Out)>& write, Layout layout) {
  Json document;
  write(Out(document));
  return document.dump(layout == Layout::indented ? 2 : -1, ' ', false, Json::error_handler_t::replace);
}

bool can_carry(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
  const Json node(text);
  return node.dump(-1, ' ', false, Json::error_handler_t::ignore) ==
         node.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace traygrid::json
