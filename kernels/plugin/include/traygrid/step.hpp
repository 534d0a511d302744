// What a plug-in's `plan` and `compute` are handed. Include plugin.hpp, not this.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "plugin.h"

namespace tg {

// For what would fail anywhere. After any other exception, the step is tried again.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

// Values that lie side by side, and can be copied as bytes.
template <typename Values>
concept Plain = std::ranges::contiguous_range<Values> && !std::is_array_v<Values> &&
                std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>;

namespace detail {

inline void check(const tg_host* host, tg_status status) {
  if (status == TG_BAD_INPUT) throw BadInput(host->last_error());
  if (status != TG_OK) throw std::runtime_error(host->last_error());
}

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

}  // namespace detail

// Any thread may read it, until the step ends.
class File {
 public:
  File(const tg_host* host, tg_step* step, std::int32_t place, std::string name)
      : host_(host), step_(step), place_(place), name_(std::move(name)) {
    detail::check(host_, host_->file_size(step_, place_, name_.c_str(), &size_));
  }

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return size_; }

  template <Plain Values>
  void read(std::uint64_t offset_bytes, Values& values) const {
    const auto bytes = std::as_writable_bytes(std::span(values));
    detail::check(host_, host_->read(step_, place_, name_.c_str(), offset_bytes, bytes.data(), bytes.size()));
  }

  // These two give the whole file.
  template <typename T>
  std::vector<T> values() const {
    if (size_ % sizeof(T) != 0) throw BadInput(name_ + " ends in the middle of a value");
    std::vector<T> all(size_ / sizeof(T));
    read(0, all);
    return all;
  }
  std::string text() const {
    std::string all(size_, '\0');
    read(0, all);
    return all;
  }

 private:
  const tg_host* host_;
  tg_step* step_;
  std::int32_t place_;
  std::string name_;
  std::uint64_t size_ = 0;
};

// Values are taken as std::string, bool or any type of number.
class Step {
 public:
  Step(const tg_host* host, tg_step* step) : host_(host), step_(step) {}

  bool has_option(const std::string& name) const { return find(TG_OPTION, name) != nullptr; }
  template <typename T = std::string>
  T option(const std::string& name) const {
    return get<T>(TG_OPTION, name);
  }
  // The names that an option of the type TG_FILES was given.
  std::vector<std::string> file_names(const std::string& name) const {
    std::vector<std::string> names;
    while (const char* next = find(TG_OPTION, name, static_cast<int>(names.size()))) names.emplace_back(next);
    return names;
  }

  // `name` is the value of a file option.
  File input(const std::string& name) const { return {host_, step_, TG_INPUT, name}; }
  // A file of an earlier step.
  File made(const std::string& name) const { return {host_, step_, TG_MADE, name}; }

  template <Plain Values>
  void append(const std::string& name, const Values& values) {
    const auto bytes = std::as_bytes(std::span(values));
    check(host_->append(step_, name.c_str(), bytes.data(), bytes.size()));
  }

 protected:
  void check(tg_status status) const { detail::check(host_, status); }
  const char* find(std::int32_t scope, const std::string& name, int index = 0) const {
    return host_->value(step_, scope, name.c_str(), index);
  }
  template <typename T>
  T get(std::int32_t scope, const std::string& name) const {
    return detail::parse<T>(name, find(scope, name));
  }

  const tg_host* host_;
  tg_step* step_;
};

class Plan : public Step {
 public:
  using Step::Step;

  int round() const { return get<int>(TG_FACT, "round"); }
  std::string state() const { return get<std::string>(TG_FACT, "state"); }
  // What the grid has now.
  int workers() const { return get<int>(TG_FACT, "workers"); }
  int cpus() const { return get<int>(TG_FACT, "cpus"); }
  int gpus() const { return get<int>(TG_FACT, "gpus"); }

  // A plan without packs ends the job. The calls that can be chained to this concern the last pack added.
  Plan& add_pack() { return chain(host_->add_pack(step_)); }
  Plan& with(const std::string& name, const std::string& text) {
    return chain(host_->instruct(step_, name.c_str(), text.c_str()));
  }
  Plan& with(const std::string& name, Number auto number) {
    std::array<char, 64> text{};
    return with(name, std::string(text.data(), std::to_chars(&text.front(), &text.back(), number).ptr));
  }
  Plan& needing(const std::string& made_file) { return chain(host_->pack_needs(step_, made_file.c_str())); }
  // Its worker then fetches only these parts of the job's inputs.
  Plan& reading(const std::string& input, std::uint64_t offset_bytes, std::uint64_t size) {
    return chain(host_->pack_reads(step_, input.c_str(), offset_bytes, size));
  }
  Plan& reading_no_input() { return chain(host_->pack_reads(step_, nullptr, 0, 0)); }

  // For the next plan step, which also gets the files of the packs.
  void keep(const std::string& made_file) { check(host_->keep(step_, made_file.c_str())); }
  void set_state(const std::string& text) { check(host_->set_state(step_, text.c_str())); }

  // Adds a made file to the end of the job's output `name`, without copying it.
  void add_output(const std::string& name, const std::string& made_file) {
    check(host_->add_output(step_, name.c_str(), made_file.c_str()));
  }
  void write_output(const std::string& name, const Plain auto& values) {
    append(name, values);
    add_output(name, name);
  }
  void report(const std::string& figure, double value) { check(host_->report(step_, figure.c_str(), value)); }
  void warn(const std::string& message) { check(host_->warn(step_, message.c_str())); }

 private:
  Plan& chain(tg_status status) {
    check(status);
    return *this;
  }
};

// Memory on the GPU. The app's object may keep it from pack to pack.
class Buffer {
 public:
  Buffer(const tg_host* host, tg_buffer* buffer) : host_(host), buffer_(buffer, host->gpu_free) {}

  void write(const Plain auto& values, std::uint64_t offset_bytes = 0) {
    const auto bytes = std::as_bytes(std::span(values));
    detail::check(host_, host_->gpu_write(get(), offset_bytes, bytes.data(), bytes.size()));
  }
  // Waits for the kernels that were launched.
  void read(Plain auto& values, std::uint64_t offset_bytes = 0) const {
    const auto bytes = std::as_writable_bytes(std::span(values));
    detail::check(host_, host_->gpu_read(get(), offset_bytes, bytes.data(), bytes.size()));
  }
  tg_buffer* get() const { return buffer_.get(); }

 private:
  const tg_host* host_;
  std::unique_ptr<tg_buffer, void (*)(tg_buffer*)> buffer_;
};

struct Grid {
  int groups_x = 1;
  int groups_y = 1;
  int group_threads = 64;

  // Groups enough for a thread to each item.
  static Grid covering(std::int64_t items, int threads = 64) {
    return {static_cast<int>((items + threads - 1) / threads), 1, threads};
  }
};

class Pack : public Step {
 public:
  using Step::Step;

  template <typename T = std::string>
  T instruction(const std::string& name) const {
    return get<T>(TG_INSTRUCTION, name);
  }
  std::string backend() const { return get<std::string>(TG_FACT, "backend"); }
  int threads() const { return get<int>(TG_FACT, "threads"); }

  // Calls `body(item)` for each item from 0 to count - 1, on the pack's threads. The first exception is
  // rethrown here.
  template <typename Body>
  void parallel_for(std::int64_t count, const Body& body) {
    struct Loop {
      const Body& body;
      std::once_flag first{};
      std::exception_ptr failure{};
    } loop{body};
    const auto run = [](void* data, std::int64_t begin, std::int64_t end) {
      Loop& shared = *static_cast<Loop*>(data);
      try {
        for (std::int64_t item = begin; item < end; ++item) shared.body(item);
      } catch (...) {
        std::call_once(shared.first, [&] { shared.failure = std::current_exception(); });
      }
    };
    check(host_->parallel_for(step_, count, run, &loop));
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

  // The rest is for a pack that has a GPU.
  bool has_gpu() const { return find(TG_FACT, "gpu_memory_bytes") != nullptr; }
  // What all buffers together may take, and what one may.
  std::uint64_t gpu_memory_bytes() const { return get<std::uint64_t>(TG_FACT, "gpu_memory_bytes"); }
  std::uint64_t gpu_buffer_bytes() const { return get<std::uint64_t>(TG_FACT, "gpu_buffer_bytes"); }

  // Its contents are undefined.
  template <typename T>
  Buffer allocate(std::uint64_t count) {
    tg_buffer* buffer = nullptr;
    check(host_->gpu_allocate(step_, count * sizeof(T), &buffer));
    return {host_, buffer};
  }
  template <Plain Values>
  Buffer upload(const Values& values) {
    Buffer buffer = allocate<std::ranges::range_value_t<Values>>(std::ranges::size(values));
    buffer.write(values);
    return buffer;
  }

  // An argument is a Buffer, an int, a std::int64_t or a float, as the kernel's parameter is.
  template <typename... Arguments>
  void launch(const std::string& kernel, const Grid& grid, const Arguments&... arguments) {
    const std::array<tg_argument, sizeof...(Arguments)> all{argument(arguments)...};
    check(host_->gpu_launch(step_, kernel.c_str(), grid.groups_x, grid.groups_y, grid.group_threads,
                            all.data(), sizeof...(Arguments)));
  }

 private:
  static tg_argument argument(const Buffer& buffer) { return {TG_BUFFER, {.buffer = buffer.get()}}; }
  static tg_argument argument(std::int32_t number) { return {TG_INT32, {.int32 = number}}; }
  static tg_argument argument(std::int64_t number) { return {TG_INT64, {.int64 = number}}; }
  static tg_argument argument(float number) { return {TG_FLOAT, {.real = number}}; }
};

}  // namespace tg
