// What a stage's `compute` is handed: a step with threads, and perhaps a GPU.
#pragma once

#include <mutex>

#include "kernels/kit/step.hpp"

namespace tg {

// Memory on the GPU. It may be kept from pack to pack.
class Buffer {
 public:
  Buffer() = default;  // It has no room until it is given to `Pack::reserve` or `Pack::refill`.
  Buffer(const tg_host* host, tg_buffer* buffer, std::uint64_t bytes)
      : host_(host), buffer_(buffer, host->gpu_free), bytes_(bytes) {}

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
  std::uint64_t bytes() const { return bytes_; }

 private:
  const tg_host* host_ = nullptr;
  std::unique_ptr<tg_buffer, void (*)(tg_buffer*)> buffer_{nullptr, nullptr};
  std::uint64_t bytes_ = 0;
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

namespace detail {

// Where the results of one pack of one stage lie. Each field has a file.
struct ResultFiles {
  std::string stage;
  int round = 0;
  std::uint64_t pack = 0;

  template <typename Field>
  std::string of(std::size_t field) const {
    return stage + '-' + text_of(field) + '-' + text_of(round) + '-' + text_of(pack) + ending_for<Field>();
  }
  template <typename Result, typename Field>
  std::string of(Field Result::*member) const {
    Result result{};
    std::size_t found = 0;
    for_each_field(result, [&](const auto& field, std::size_t place) {
      if (static_cast<const void*>(&field) == &(result.*member)) found = place;
    });
    return of<Field>(found);
  }
};

}  // namespace detail

class Pack : public Step {
 public:
  using Step::Step;

  // Gives what `make` returned when a pack of this job first asked for that type on this device. A pack that
  // fails takes all such objects with it.
  template <typename Make, typename T = std::invoke_result_t<Make>>
  T& kept(const Make& make) {
    for (const auto& [mark, object] : session_.kept) {
      if (mark == &mark_of<T>) return *static_cast<T*>(object.get());
    }
    const std::shared_ptr<T> object(new T(make()));
    session_.kept.emplace_back(&mark_of<T>, object);
    return *object;
  }

  // Names the file of one of the stage's results. A vector that is too large to hold can be appended to it
  // piece by piece, and then returned empty.
  template <typename Result, typename Field>
  std::string file_of(Field Result::*result) const {
    return result_files.of(result);
  }
  detail::ResultFiles result_files;

  // Gives what the plan has put `with` a pack that it added itself.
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
    link().call(&tg_host::parallel_for, count, +run, &loop);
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
    link().call(&tg_host::gpu_allocate, count * sizeof(T), &buffer);
    return {link().host, buffer, count * sizeof(T)};
  }
  template <Plain Values>
  Buffer upload(const Values& values) {
    Buffer buffer = allocate<std::ranges::range_value_t<Values>>(std::ranges::size(values));
    buffer.write(values);
    return buffer;
  }
  // These two serve a buffer whose contents change in size. It is made anew, and loses them, only if it is
  // too small.
  template <typename T>
  void reserve(Buffer& buffer, std::uint64_t count) {
    if (buffer.bytes() >= std::max<std::uint64_t>(count, 1) * sizeof(T)) return;
    buffer = {};
    buffer = allocate<T>(
        std::max(count, std::min<std::uint64_t>(count + count / 8 + 1, gpu_buffer_bytes() / sizeof(T))));
  }
  template <Plain Values>
  void refill(Buffer& buffer, const Values& values) {
    reserve<std::ranges::range_value_t<Values>>(buffer, std::ranges::size(values));
    if (!std::ranges::empty(values)) buffer.write(values);
  }

  // An argument is a Buffer, an int, a std::int64_t or a float, as the kernel's parameter is.
  template <typename... Arguments>
  void launch(const std::string& kernel, const Grid& grid, const Arguments&... arguments) {
    const std::array<tg_argument, sizeof...(Arguments)> all{argument(arguments)...};
    link().call(&tg_host::gpu_launch, kernel.c_str(), grid.groups_x, grid.groups_y, grid.group_threads,
                all.data(), static_cast<std::int32_t>(all.size()));
  }

 private:
  template <typename T>
  static inline char mark_of = 0;

  static tg_argument argument(const Buffer& buffer) { return {TG_BUFFER, {.buffer = buffer.get()}}; }
  static tg_argument argument(std::int32_t number) { return {TG_INT32, {.int32 = number}}; }
  static tg_argument argument(std::int64_t number) { return {TG_INT64, {.int64 = number}}; }
  static tg_argument argument(float number) { return {TG_FLOAT, {.real = number}}; }
};

}  // namespace tg
