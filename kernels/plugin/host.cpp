#include "kernels/plugin/host.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/devices/parallel.hpp"

struct tg_buffer {  // NOLINT(readability-identifier-naming): the C interface names it.
  std::unique_ptr<traygrid::GpuBuffer> memory;
  std::uint64_t size = 0;
};

namespace traygrid::plugin {
namespace {

constexpr std::size_t max_packs = 100'000;
constexpr std::int64_t ranges_per_thread = 16;

// No string: GCC for Windows frees a thread's variables before it runs their destructors.
thread_local std::array<char, 4096> last_error;

// Makes a function of the C interface out of one that throws.
template <auto Function, typename... Arguments>
tg_status guarded(Arguments... arguments) {
  try {
    Function(arguments...);
    return TG_OK;
  } catch (const std::exception& exception) {
    *fmt::format_to_n(last_error.data(), last_error.size() - 1, "{}", exception.what()).out = '\0';
    const auto* error = dynamic_cast<const Error*>(&exception);
    return error == nullptr || error->retry_can_help() ? TG_FAILED : TG_BAD_INPUT;
  }
}

const char* value(tg_step* step, std::int32_t scope, const char* name, std::int32_t index) {
  const auto found = step->values.find({scope, name});
  if (found == step->values.end() || index < 0 || index >= std::ssize(found->second)) return nullptr;
  return found->second[index].c_str();
}

const Source& open(tg_step* step, std::int32_t place, const char* name) {
  if (place != TG_INPUT && place != TG_MADE)
    throw bad_input("the plug-in looked for {} in the unknown place {}", name, place);
  const std::scoped_lock lock(step->opening);
  std::unique_ptr<Source>& source = step->open_files[{place, name}];
  if (!source) source = (place == TG_INPUT ? step->inputs : step->made).open(name);
  return *source;
}

void file_size(tg_step* step, std::int32_t place, const char* name, std::uint64_t* size) {
  *size = open(step, place, name).size();
}

void read(tg_step* step, std::int32_t place, const char* name, std::uint64_t offset, void* bytes,
          std::uint64_t size) {
  const Source& source = open(step, place, name);
  if (offset > source.size() || size > source.size() - offset)
    throw bad_input("{} is cut short: it has {} bytes, and {} are needed", name, source.size(),
                    offset + size);
  source.read(offset, {static_cast<std::byte*>(bytes), size});
}

void append(tg_step* step, const char* name, const void* bytes, std::uint64_t size) {
  step->outputs.append(name, {static_cast<const std::byte*>(bytes), size});
}

Plan& plan_of(tg_step* step) {
  if (step->plan == nullptr) throw bad_input("the plug-in planned while it was computing a pack");
  return *step->plan;
}

Plan::Pack& last_pack(tg_step* step) {
  if (plan_of(step).packs.empty()) throw bad_input("the plug-in described a pack before it had added one");
  return plan_of(step).packs.back();
}

void add_pack(tg_step* step) {
  if (plan_of(step).packs.size() == max_packs) throw bad_input("a round has {} packs at most", max_packs);
  plan_of(step).packs.emplace_back();
}

void instruct(tg_step* step, const char* name, const char* text) {
  last_pack(step).instructions[name] = std::string(text);
}

void pack_needs(tg_step* step, const char* name) { last_pack(step).files.emplace_back(name); }

void pack_reads(tg_step* step, const char* input, std::uint64_t offset, std::uint64_t size) {
  auto& reads = last_pack(step).reads;
  if (!reads) reads.emplace();
  if (input != nullptr) reads->push_back({input, offset, size});
}

void keep(tg_step* step, const char* name) { plan_of(step).keep.emplace_back(name); }
void set_state(tg_step* step, const char* state) { plan_of(step).state = state; }
void warn(tg_step* step, const char* message) { plan_of(step).warnings.emplace_back(message); }

void add_output(tg_step* step, const char* name, const char* part) {
  std::vector<Plan::Output>& outputs = plan_of(step).outputs;
  const auto known = std::ranges::find(outputs, name, &Plan::Output::name);
  (known != outputs.end() ? *known : outputs.emplace_back(Plan::Output{name})).parts.emplace_back(part);
}

void report(tg_step* step, const char* figure, double number) {
  if (!std::isfinite(number)) throw bad_input("the figure {} is {}, not a finite number", figure, number);
  plan_of(step).figures[figure] = number;
}

void share_out(tg_step* step, std::int64_t count, void (*body)(void*, std::int64_t, std::int64_t),
               void* data) {
  if (count <= 0) return;
  const std::int64_t length = (count - 1) / (step->threads * ranges_per_thread) + 1;
  parallel_for(step->threads, static_cast<int>((count - 1) / length + 1), [&](int range, int /*thread*/) {
    const std::int64_t begin = range * length;
    body(data, begin, begin + std::min(length, count - begin));
  });
}

GpuKernels& kernels_of(tg_step* step) {
  if (step->kernels == nullptr) throw bad_input("the plug-in used a GPU in a step that has none");
  return *step->kernels;
}

// Drivers refuse buffers and transfers of no bytes.
void gpu_allocate(tg_step* step, std::uint64_t size, tg_buffer** buffer) {
  *buffer = new tg_buffer{kernels_of(step).gpu().allocate(std::max<std::uint64_t>(size, 1)), size};
}

GpuBuffer& memory_under(tg_buffer* buffer, std::uint64_t offset, std::uint64_t size) {
  if (offset > buffer->size || size > buffer->size - offset)
    throw bad_input("the plug-in copied {} bytes at {} of a GPU buffer of {}", size, offset, buffer->size);
  return *buffer->memory;
}

void gpu_write(tg_buffer* buffer, std::uint64_t offset, const void* bytes, std::uint64_t size) {
  if (size > 0)
    memory_under(buffer, offset, size).write(offset, {static_cast<const std::byte*>(bytes), size});
}

void gpu_read(tg_buffer* buffer, std::uint64_t offset, void* bytes, std::uint64_t size) {
  if (size > 0) memory_under(buffer, offset, size).read(offset, {static_cast<std::byte*>(bytes), size});
}

GpuArgument argument_of(const tg_argument& argument) {
  switch (argument.type) {
    case TG_BUFFER: return argument.as.buffer->memory.get();
    case TG_INT32: return argument.as.int32;
    case TG_INT64: return argument.as.int64;
    case TG_FLOAT: return argument.as.real;
    default: throw bad_input("a kernel's argument has the unknown type {}", argument.type);
  }
}

void gpu_launch(tg_step* step, const char* kernel, std::int32_t groups_x, std::int32_t groups_y,
                std::int32_t group_threads, const tg_argument* arguments, std::int32_t count) {
  std::vector<GpuArgument> all;
  std::transform(arguments, arguments + std::max(count, 0), std::back_inserter(all), argument_of);
  kernels_of(step).launch(kernel, {groups_x, groups_y, group_threads}, all);
}

}  // namespace

const tg_host& host() {
  static constexpr tg_host table{.size = sizeof(tg_host),
                                 .last_error = []() -> const char* { return last_error.data(); },
                                 .set_error = [](tg_step* step, const char* text) { step->error = text; },
                                 .value = value,
                                 .file_size = guarded<file_size>,
                                 .read = guarded<read>,
                                 .append = guarded<append>,
                                 .add_pack = guarded<add_pack>,
                                 .instruct = guarded<instruct>,
                                 .pack_needs = guarded<pack_needs>,
                                 .pack_reads = guarded<pack_reads>,
                                 .keep = guarded<keep>,
                                 .set_state = guarded<set_state>,
                                 .add_output = guarded<add_output>,
                                 .report = guarded<report>,
                                 .warn = guarded<warn>,
                                 .parallel_for = guarded<share_out>,
                                 .gpu_allocate = guarded<gpu_allocate>,
                                 .gpu_free = [](tg_buffer* buffer) { delete buffer; },
                                 .gpu_write = guarded<gpu_write>,
                                 .gpu_read = guarded<gpu_read>,
                                 .gpu_launch = guarded<gpu_launch>};
  return table;
}

void forget_last_error() { last_error.front() = '\0'; }

}  // namespace traygrid::plugin
