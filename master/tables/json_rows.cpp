#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/protocol/json_reader.hpp"
#include "common/protocol/json_writer.hpp"
#include "common/text/url_parts.hpp"
#include "master/tables/result_file.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_values = 500'000;

struct Node {
  enum class Kind { object, list, text, literal };

  std::string key;
  Kind kind = Kind::object;
  std::string text;
  std::vector<Node> children;
};

class NodeFiller final : public json::Filler {
 public:
  std::string wanted(const json::Scalar& /*offered*/) const override { return "JSON"; }
  bool has_members() const override { return true; }

  bool set(void* object, const json::Scalar& value) const override {
    Node& node = *static_cast<Node*>(object);
    node.kind = std::holds_alternative<std::string_view>(value) ? Node::Kind::text : Node::Kind::literal;
    std::visit(
        [&]<typename T>(const T& held) {
          if constexpr (!std::is_same_v<T, std::monostate>) node.text = fmt::format("{}", held);
        },
        value);
    return true;
  }

  bool begin_list(void* object) const override {
    static_cast<Node*>(object)->kind = Node::Kind::list;
    return true;
  }

  json::Slot next_element(void* object) const override { return *member(object, ""); }

  std::optional<json::Slot> member(void* object, const std::string& key) const override {
    if (++values_ > max_values) throw bad_input("it has more than {} values", max_values);
    return json::Slot{&static_cast<Node*>(object)->children.emplace_back(Node{key}), this};
  }

 private:
  mutable std::size_t values_ = 0;
};

// Python writes NaN and Infinity for numbers that JSON lacks. A long whole number, such as a seed, would be
// rounded.
bool is_odd_number(std::string_view word) {
  constexpr std::size_t most_exact_digits = 18;
  if (word.starts_with('-')) word.remove_prefix(1);
  return word == "NaN" || word == "Infinity" ||
         (word.size() > most_exact_digits && word.find_first_not_of("0123456789") == std::string::npos);
}

std::string with_odd_numbers_quoted(std::string_view text) {
  std::string result;
  for (bool quoted = false; !text.empty();) {
    const std::size_t length =
        quoted ? (text.front() == '\\' ? 2 : 1) : text.find_first_of("\",:[]{} \t\r\n");
    const std::string_view piece = text.substr(0, std::max<std::size_t>(length, 1));
    const std::size_t quotes = !quoted && is_odd_number(piece) ? 1 : 0;
    quoted = quoted != (piece == "\"");
    result.append(quotes, '"').append(piece).append(quotes, '"');
    text.remove_prefix(piece.size());
  }
  return result;
}

std::string quoted(const std::string& text) {
  json::Writer out;
  out.text(text);
  return std::move(out).finish(json::Layout::one_line);
}

std::string json_of(const Node& node) {
  if (node.kind == Node::Kind::text) return quoted(node.text);
  if (node.kind == Node::Kind::literal) return node.text.empty() ? "null" : node.text;
  const bool is_list = node.kind == Node::Kind::list;
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const Node& child : node.children)
    parts.push_back((is_list ? "" : quoted(child.key) + ':') + json_of(child));
  return is_list ? fmt::format("[{}]", fmt::join(parts, ",")) : fmt::format("{{{}}}", fmt::join(parts, ","));
}

void add_cells(FileRows& rows, const std::string& name, const Node& node) {
  if (node.kind != Node::Kind::object)
    return rows.add_cell(name, node.kind == Node::Kind::list ? json_of(node) : node.text);
  for (const Node& child : node.children) add_cells(rows, name + '.' + child.key, child);
}

void add_row(FileRows& rows, const Node& node, const std::string& stem) {
  rows.begin_row();
  if (node.kind != Node::Kind::object) return add_cells(rows, stem, node);
  for (const Node& child : node.children) add_cells(rows, child.key, child);
}

Node parse(std::string_view text, const NodeFiller& filler) {
  Node root;
  json::read(with_odd_numbers_quoted(text), json::Unknown::ignore, {&root, &filler});
  return root;
}

bool has_one_on_each_line(std::string_view text) try {
  const std::string_view first = take_until(text, '\n');
  if (!text.empty()) json::read(with_odd_numbers_quoted(first), json::Unknown::ignore, {});
  return !text.empty();
} catch (const Error&) {
  return false;
}

}  // namespace

FileRows read_json_rows(std::string_view text, const std::string& stem) {
  const NodeFiller filler;
  FileRows rows;
  if (has_one_on_each_line(text)) {
    while (!text.empty()) {
      if (const auto line = trim(take_until(text, '\n')); !line.empty())
        add_row(rows, parse(line, filler), stem);
    }
  } else if (const Node root = parse(text, filler); root.kind == Node::Kind::list) {
    for (const Node& element : root.children) add_row(rows, element, stem);
  } else {
    add_row(rows, root, stem);
  }
  return rows;
}

}  // namespace traygrid
