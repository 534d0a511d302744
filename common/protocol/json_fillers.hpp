// How each type that appears in a message is filled from JSON.
#pragma once

#include <boost/describe/bases.hpp>
#include <boost/describe/class.hpp>
#include <boost/describe/members.hpp>

#include <chrono>
#include <concepts>
#include <limits>
#include <map>
#include <vector>

#include "common/base/params.hpp"
#include "common/base/table.hpp"
#include "common/protocol/enum_names.hpp"
#include "common/protocol/ids.hpp"
#include "common/protocol/index_set.hpp"
#include "common/protocol/json_reader.hpp"

namespace traygrid::json {

template <typename T>
concept Struct = boost::describe::has_describe_members<T>::value;

template <typename T, typename Visit>
void for_each_member(Visit visit) {
  using namespace boost::describe;
  boost::mp11::mp_for_each<describe_members<T, mod_public | mod_inherited>>(visit);
}

Slot slot_of(std::string& text);
Slot slot_of(bool& flag);
Slot slot_of(double& number);
Slot slot_of(std::chrono::milliseconds& time);
Slot slot_of(IndexSet& indices);
Slot slot_of(Value& value);
Slot slot_of(TableRows& rows);

template <typename T>
class FillerOf;

template <typename T>
Slot slot_of(T& object) {
  static constexpr FillerOf<T> filler;
  return {&object, &filler};
}

template <typename Tag>
Slot slot_of(Id<Tag>& id) {
  return slot_of(id.value);
}

template <typename T>
Slot slot_of(std::optional<T>& value) {
  return slot_of(value.emplace());
}

std::string wanted_integer(const Scalar& offered, std::int64_t least, std::int64_t most);

template <std::integral T>
class FillerOf<T> final : public Filler {
  static constexpr std::int64_t least = std::numeric_limits<T>::min();
  static constexpr std::int64_t most =
      std::min<std::uint64_t>(std::numeric_limits<T>::max(), std::numeric_limits<std::int64_t>::max());

  std::string wanted(const Scalar& offered) const override { return wanted_integer(offered, least, most); }
  bool set(void* object, const Scalar& value) const override {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number == nullptr || *number < least || *number > most) return false;
    *static_cast<T*>(object) = static_cast<T>(*number);
    return true;
  }
};

template <DescribedEnum T>
class FillerOf<T> final : public Filler {
  std::string wanted(const Scalar& /*offered*/) const override { return "one of " + enum_names<T>(); }
  bool set(void* object, const Scalar& value) const override {
    const auto* name = std::get_if<std::string_view>(&value);
    const std::optional<T> named = name != nullptr ? enum_named<T>(*name) : std::nullopt;
    if (named) *static_cast<T*>(object) = *named;
    return named.has_value();
  }
};

template <typename T>
class FillerOf<std::vector<T>> : public Filler {
  std::string wanted(const Scalar& /*offered*/) const override { return "a list"; }
  bool begin_list(void* object) const override {
    static_cast<std::vector<T>*>(object)->clear();
    return true;
  }
  Slot next_element(void* object) const override {
    return slot_of(static_cast<std::vector<T>*>(object)->emplace_back());
  }
};

template <>
class FillerOf<JobIds> final : public FillerOf<std::vector<JobId>> {
  std::string wanted(const Scalar& /*offered*/) const override { return "a job's number, or a list of them"; }
  bool set(void* object, const Scalar& value) const override {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number != nullptr) static_cast<JobIds*>(object)->assign(1, JobId{*number});
    return number != nullptr;
  }
};

class ObjectFiller : public Filler {
  std::string wanted(const Scalar& /*offered*/) const final { return "an object"; }
  bool has_members() const final { return true; }
};

template <typename T, typename Less>
class FillerOf<std::map<std::string, T, Less>> final : public ObjectFiller {
  std::optional<Slot> member(void* object, const std::string& key) const override {
    return slot_of((*static_cast<std::map<std::string, T, Less>*>(object))[key]);
  }
};

template <Struct T>
class FillerOf<T> final : public ObjectFiller {
  std::optional<Slot> member(void* object, const std::string& key) const override {
    std::optional<Slot> slot;
    for_each_member<T>([&](auto each) {
      if (key == std::string_view(each.name)) slot = slot_of(static_cast<T*>(object)->*each.pointer);
    });
    return slot;
  }
};

}  // namespace traygrid::json
