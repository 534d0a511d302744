#include "common/protocol/json_reader.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/base/error.hpp"

namespace traygrid::json {
namespace {

using Json = nlohmann::json;

// Looks before parsing, so that megabytes of brackets cost no memory.
void check_size(std::string_view text) {
  int depth = 0;
  std::size_t objects = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      if (c == '\\') ++i;
      continue;
    }
    if (c == ']' || c == '}') depth = std::max(depth - 1, 0);
    if ((c == '[' || c == '{') && ++depth > max_depth)
      throw bad_input("the JSON is nested more than {} levels deep", max_depth);
    if (c == '{' && ++objects > max_objects)
      throw bad_input("the JSON has more than {} objects", max_objects);
  }
}

class Reader final : public Json::json_sax_t {
 public:
  Reader(Unknown unknown, Slot root) : unknown_(unknown), root_(root) {}

  bool null() override { return (!open_.empty() && !open_.back().is_list) || take({}); }
  bool boolean(bool value) override { return take(value); }
  bool number_integer(std::int64_t value) override { return take(value); }
  bool number_unsigned(std::uint64_t value) override {
    return std::in_range<std::int64_t>(value) ? take(static_cast<std::int64_t>(value))
                                              : take(static_cast<double>(value));
  }
  bool number_float(double value, const std::string& /*text*/) override { return take(value); }
  bool string(std::string& value) override { return take(std::string_view(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return open(false); }
  bool key(std::string& name) override {
    open_.back().key = name;
    return true;
  }
  bool end_object() override { return close(); }
  bool start_array(std::size_t /*size*/) override { return open(true); }
  bool end_array() override { return close(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    constexpr std::size_t longest = 200;
    const std::string_view reason = error.what();
    open_.clear();  // No member is to blame.
    throw bad_input("not valid JSON: {}", reason.substr(reason.find("] ") + 2, longest));
  }

  // The member that is being read, down to the first list.
  std::string field() const {
    const std::string path = place();
    return path.substr(0, path.find('['));
  }

 private:
  struct Container {
    Slot slot;
    bool is_list = false;
    std::size_t length = 0;
    std::string key;
  };

  bool take(const Scalar& value) {
    const Slot slot = next_slot();
    if (slot.filler != nullptr && !slot.filler->set(slot.object, value)) refuse(slot, value);
    return true;
  }

  bool open(bool is_list) {
    const Slot slot = next_slot();
    if (slot.filler != nullptr &&
        !(is_list ? slot.filler->begin_list(slot.object) : slot.filler->has_members()))
      refuse(slot, {});
    open_.push_back({slot, is_list});
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Slot next_slot() {
    if (open_.empty()) return root_;
    Container& parent = open_.back();
    if (++parent.length > max_list_length)
      throw bad_input("{} is past the limit of {} for one list", place(), max_list_length);
    const auto [object, filler] = parent.slot;
    if (filler == nullptr) return {};
    if (parent.is_list) return filler->next_element(object);
    const std::optional<Slot> member = filler->member(object, parent.key);
    if (!member && unknown_ == Unknown::refuse) throw bad_input("there is no field '{}'", place());
    return member.value_or(Slot{});
  }

  [[noreturn]] void refuse(Slot slot, const Scalar& offered) const {
    throw bad_input("{} must be {}", open_.empty() ? "the JSON" : place(), slot.filler->wanted(offered));
  }

  std::string place() const {
    std::string path;
    for (const Container& each : open_)
      path += each.is_list ? fmt::format("[{}]", each.length - 1) : (path.empty() ? "" : ".") + each.key;
    return path;
  }

  Unknown unknown_;
  Slot root_;
  std::vector<Container> open_;
};

}  // namespace

void read(std::string_view text, Unknown unknown, Slot slot) {
  check_size(text);
  Reader reader(unknown, slot);
  try {
    Json::sax_parse(text, &reader);
  } catch (const Error& error) {
    throw error.in_field(reader.field());
  }
}

}  // namespace traygrid::json
