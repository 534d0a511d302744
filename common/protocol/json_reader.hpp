// Reads JSON straight into objects. No tree is built, so a document costs only the memory of what it fills.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace traygrid::json {

inline constexpr int max_depth = 64;
inline constexpr std::size_t max_objects = 4'000'000;
inline constexpr std::size_t max_list_length = 10'000'000;

// Programs ignore members that they do not know, so that versions can mix; people are told of their typing
// errors.
enum class Unknown { ignore, refuse };

// A whole number is a double only if it does not fit. Null is the monostate.
using Scalar = std::variant<std::monostate, bool, std::int64_t, double, std::string_view>;

class Filler;

// Where a value goes. The default is nowhere.
struct Slot {
  void* object = nullptr;
  const Filler* filler = nullptr;
};

// How objects of one type are filled. Each call returns nothing, or false, if the JSON does not fit the type.
class Filler {
 public:
  // What would fit, such as "a whole number".
  virtual std::string wanted(const Scalar& offered) const = 0;

  virtual bool set(void* /*object*/, const Scalar& /*value*/) const { return false; }

  virtual bool begin_list(void* /*object*/) const { return false; }
  virtual Slot next_element(void* /*object*/) const { return {}; }

  virtual bool has_members() const { return false; }
  // A member that is null counts as absent, so it is never asked for.
  virtual std::optional<Slot> member(void* /*object*/, const std::string& /*key*/) const { return {}; }

 protected:
  ~Filler() = default;
};

// Throws bad_input, naming the place, if `text` is not JSON, is past a limit or does not fit.
void read(std::string_view text, Unknown unknown, Slot slot);

}  // namespace traygrid::json
