// What every step of an app is handed: the job's options and files.
#pragma once

#include <functional>

#include "common/base/params.hpp"
#include "kernels/kit/archive.hpp"
#include "kernels/kit/hosted_files.hpp"

namespace tg {

using traygrid::Params;

// Values that lie side by side, and can be copied as bytes.
template <typename Values>
concept Plain = std::ranges::contiguous_range<Values> && !std::is_array_v<Values> &&
                std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>;

namespace detail {

template <typename T>
T parse(const std::string& name, const char* given) {
  if constexpr (std::is_same_v<T, bool>) {
    return given != nullptr && given == std::string("true");
  } else {
    if (given == nullptr) throw BadInput("there is no value named " + name);
    std::string text = given;
    if constexpr (Number<T>) {
      T number{};
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error != std::errc() || *end != '\0') throw BadInput(name + " cannot be " + text);
      return number;
    } else {
      return text;
    }
  }
}

// What lasts from step to step while one job runs on one device.
struct Session {
  Session() = default;
  Session(const Session&) = delete;
  ~Session() { forget(); }

  // The latest goes first, since it may use the earlier ones.
  void forget() {
    while (!kept.empty()) kept.pop_back();
  }

  Link link;
  HostedFiles inputs{link, TG_INPUT};
  HostedFiles made{link, TG_MADE};
  Params params;
  std::vector<std::pair<const void*, std::shared_ptr<void>>>
      kept;  // Each has an address that marks its type.
};

}  // namespace detail

// Any thread may read it, until the step ends.
class File {
 public:
  File(const Files& files, std::string name) : name_(std::move(name)), source_(files.open(name_)) {}

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return source_->size(); }

  template <Plain Values>
  void read(std::uint64_t offset_bytes, Values& values) const {
    source_->read(offset_bytes, std::as_writable_bytes(std::span(values)));
  }

  // These two give the whole file.
  template <typename T>
  std::vector<T> values() const {
    if (size() % sizeof(T) != 0) throw BadInput(name_ + " ends in the middle of a value");
    return traygrid::read_values<T>(*source_);
  }
  std::string text() const { return tg::load<std::string>(*source_); }

 private:
  std::string name_;
  std::shared_ptr<const Source> source_;
};

class Step {
 public:
  explicit Step(detail::Session& session) : session_(session) {}

  // Options have their defaults filled in, and are taken as std::string, bool or any type of number.
  bool has_option(const std::string& name) const { return find(TG_OPTION, name) != nullptr; }
  template <typename T = std::string>
  T option(const std::string& name) const {
    return get<T>(TG_OPTION, name);
  }
  // Gives the names in an option of the type TG_FILES.
  std::vector<std::string> file_names(const std::string& name) const {
    std::vector<std::string> names;
    while (const char* next = find(TG_OPTION, name, static_cast<int>(names.size()))) names.emplace_back(next);
    return names;
  }
  // `name` is the value of a file option.
  File input(const std::string& name) const { return {inputs(), name}; }

  // These are all options and all inputs, as the readers of formats take them. Both last as long as the job.
  const Params& params() const { return session_.params; }
  const Files& inputs() const { return session_.inputs; }

  // The value must have been stored by an earlier step.
  template <typename T>
  T load(const Shared<T>& shared) const {
    return tg::load<T>(*made().open(shared.file));
  }
  // Adds the values in their order, so that the sum does not depend on who was first.
  template <typename T>
  T sum(const std::vector<Shared<T>>& addends) const {
    T total = load(addends.at(0));
    for (const Shared<T>& addend : std::span(addends).subspan(1)) add(total, load(addend));
    return total;
  }
  // Puts vectors or strings end to end.
  template <typename T>
  T join(const std::vector<Shared<T>>& parts) const {
    T whole;
    for (const Shared<T>& part : parts) std::ranges::move(load(part), std::back_inserter(whole));
    return whole;
  }

  // The rest is for files that the app names itself. `made` has those of earlier steps.
  File made(const std::string& name) const { return {made(), name}; }
  const Files& made() const { return session_.made; }
  void append(const std::string& name, const Plain auto& values) {
    traygrid::write_values(outputs(), name, values);
  }
  Outputs& outputs() { return session_.made; }

  const detail::Link& link() const { return session_.link; }

 protected:
  const char* find(std::int32_t scope, const std::string& name, int index = 0) const {
    return link().host->value(link().step, scope, name.c_str(), index);
  }
  template <typename T>
  T get(std::int32_t scope, const std::string& name) const {
    return detail::parse<T>(name, find(scope, name));
  }

  detail::Session& session_;
};

}  // namespace tg
