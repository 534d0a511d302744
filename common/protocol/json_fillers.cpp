#include "common/protocol/json_fillers.hpp"

#include <fmt/core.h>

#include <cmath>

namespace traygrid::json {
namespace {

std::optional<double> as_number(const Scalar& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return std::nullopt;
}

std::optional<bool> as_flag(const Scalar& value) {
  const auto* flag = std::get_if<bool>(&value);
  return flag != nullptr ? std::optional(*flag) : std::nullopt;
}

std::optional<std::string_view> as_text(const Scalar& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

std::optional<std::chrono::milliseconds> as_duration(const Scalar& value) {
  constexpr double longest = 1e9;
  const std::optional<double> seconds = as_number(value);
  if (!seconds || *seconds < 0 || *seconds > longest) return std::nullopt;
  return std::chrono::milliseconds(std::llround(*seconds * 1000));
}

std::optional<IndexSet> as_indices(const Scalar& value) {
  const auto text = as_text(value);
  return text ? std::optional(IndexSet::parse(*text)) : std::nullopt;
}

std::optional<Value> as_value(const Scalar& value) {
  if (const auto flag = as_flag(value)) return *flag;
  if (const auto number = as_number(value)) return *number;
  if (const auto text = as_text(value)) return std::string(*text);
  return std::nullopt;
}

template <typename T, auto Convert>
class ScalarFiller : public Filler {
 public:
  constexpr explicit ScalarFiller(const char* wanted) : wanted_(wanted) {}

 private:
  std::string wanted(const Scalar& /*offered*/) const final { return wanted_; }
  bool set(void* object, const Scalar& value) const final {
    auto converted = Convert(value);
    if (converted) *static_cast<T*>(object) = std::move(*converted);
    return converted.has_value();
  }

  const char* wanted_;
};

class ValueFiller final : public ScalarFiller<Value, as_value> {
 public:
  constexpr ValueFiller() : ScalarFiller("a number, text, true, false or a list of texts") {}

 private:
  using Words = std::vector<std::string>;

  bool begin_list(void* object) const override {
    *static_cast<Value*>(object) = Words();
    return true;
  }
  Slot next_element(void* object) const override {
    return slot_of(std::get<Words>(*static_cast<Value*>(object)).emplace_back());
  }
};

class CellFiller final : public Filler {
  std::string wanted(const Scalar& /*offered*/) const override { return "text in quotes"; }
  bool set(void* rows, const Scalar& value) const override {
    const auto text = as_text(value);
    if (text) static_cast<TableRows*>(rows)->add_cell(*text);
    return text.has_value();
  }
};

class RowFiller final : public Filler {
  static constexpr CellFiller cell{};

  std::string wanted(const Scalar& /*offered*/) const override { return "a list"; }
  bool begin_list(void* rows) const override {
    static_cast<TableRows*>(rows)->begin_row();
    return true;
  }
  Slot next_element(void* rows) const override { return {rows, &cell}; }
};

class RowsFiller final : public Filler {
  static constexpr RowFiller row{};

  std::string wanted(const Scalar& /*offered*/) const override { return "a list"; }
  bool begin_list(void* rows) const override {
    *static_cast<TableRows*>(rows) = {};
    return true;
  }
  Slot next_element(void* rows) const override { return {rows, &row}; }
};

constexpr ScalarFiller<std::string, as_text> text_filler("text in quotes");
constexpr ScalarFiller<bool, as_flag> flag_filler("true or false");
constexpr ScalarFiller<double, as_number> number_filler("a number");
constexpr ScalarFiller<std::chrono::milliseconds, as_duration> duration_filler("a number of seconds");
constexpr ScalarFiller<IndexSet, as_indices> indices_filler("text in quotes");
constexpr ValueFiller value_filler;
constexpr RowsFiller rows_filler;

}  // namespace

Slot slot_of(std::string& text) { return {&text, &text_filler}; }
Slot slot_of(bool& flag) { return {&flag, &flag_filler}; }
Slot slot_of(double& number) { return {&number, &number_filler}; }
Slot slot_of(std::chrono::milliseconds& time) { return {&time, &duration_filler}; }
Slot slot_of(IndexSet& indices) { return {&indices, &indices_filler}; }
Slot slot_of(Value& value) { return {&value, &value_filler}; }
Slot slot_of(TableRows& rows) { return {&rows, &rows_filler}; }

std::string wanted_integer(const Scalar& offered, std::int64_t least, std::int64_t most) {
  return std::holds_alternative<std::int64_t>(offered) ? fmt::format("from {} to {}", least, most)
                                                       : "a whole number";
}

}  // namespace traygrid::json
