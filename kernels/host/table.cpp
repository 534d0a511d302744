#include "kernels/host/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/error.hpp"
#include "kernels/devices/parallel.hpp"

struct tg_file {  // NOLINT(readability-identifier-naming): the C interface names it.
  std::unique_ptr<traygrid::Source> source;
  std::string name;
};

struct tg_buffer {  // NOLINT(readability-identifier-naming): the C interface names it.
  std::unique_ptr<traygrid::GpuBuffer> memory;
  std::uint64_t size = 0;
};

namespace traygrid {
namespace {

constexpr std::size_t max_packs = 100'000;
constexpr std::int64_t ranges_per_thread = 16;

// No string: GCC for Windows frees a thread's variables before it runs their destructors.
thread_local std::array<char, 4096> last_error;

// Makes a function of the C interface out of one that throws.
template <bool is_guarded, auto Function, typename... Arguments>
tg_status call(Arguments... arguments) {
  try {
    Function(arguments...);
    return TG_OK;
  } catch (const std::exception& exception) {
    if (!is_guarded) throw;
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

const Files& files_at(tg_step* step, std::int32_t place) {
  const Files* files = place == TG_INPUT ? step->inputs : place == TG_MADE ? step->made : nullptr;
  if (files == nullptr)
    throw bad_input("the plug-in looked for a file in the place {}, which this step lacks", place);
  return *files;
}

Outputs& outputs_of(tg_step* step) {
  if (step->outputs == nullptr) throw bad_input("the plug-in wrote a file while it was checking its input");
  return *step->outputs;
}

void read_within(const Source& source, std::string_view name, std::uint64_t offset, void* bytes,
                 std::uint64_t size) {
  if (offset > source.size() || size > source.size() - offset)
    throw bad_input("{} is cut short: it has {} bytes, and {} are needed", name, source.size(),
                    offset + size);
  source.read(offset, {static_cast<std::byte*>(bytes), size});
}

const Source& open_for_step(tg_step* step, std::int32_t place, const char* name) {
  const std::scoped_lock lock(step->opening);
  std::unique_ptr<Source>& source = step->open_files[{place, name}];
  if (!source) source = files_at(step, place).open(name);
  return *source;
}

void file_size(tg_step* step, std::int32_t place, const char* name, std::uint64_t* size) {
  *size = open_for_step(step, place, name).size();
}

void read(tg_step* step, std::int32_t place, const char* name, std::uint64_t offset, void* bytes,
          std::uint64_t size) {
  read_within(open_for_step(step, place, name), name, offset, bytes, size);
}

void open_file(tg_step* step, std::int32_t place, const char* name, tg_file** file, std::uint64_t* size) {
  *file = new tg_file{files_at(step, place).open(name), name};
  *size = (*file)->source->size();
}

void read_file(tg_file* file, std::uint64_t offset, void* bytes, std::uint64_t size) {
  read_within(*file->source, file->name, offset, bytes, size);
}

void find_entry(tg_step* step, std::int32_t place, const char* name, std::int32_t* entry) {
  const Files& files = files_at(step, place);
  *entry = files.is_file(name) ? TG_FILE_ENTRY : files.is_folder(name) ? TG_FOLDER_ENTRY : TG_NO_ENTRY;
}

void list_folder(tg_step* step, std::int32_t place, const char* folder, tg_taker take, void* data) {
  for (const std::string& name : files_at(step, place).list(folder)) take(data, name.c_str());
}

void full_name(tg_step* step, std::int32_t place, const char* name, tg_taker take, void* data) {
  take(data, files_at(step, place).full_name(name).c_str());
}

void append(tg_step* step, const char* name, const void* bytes, std::uint64_t size) {
  outputs_of(step).append(name, {static_cast<const std::byte*>(bytes), size});
}

void place_in_output(tg_step* step, const char* name, const char* whole, std::uint64_t offset) {
  outputs_of(step).place_in_output(name, whole, offset);
}

void reserve_output(tg_step* step, const char* whole, std::uint64_t first, std::uint64_t end) {
  outputs_of(step).reserve_output(whole, first, end);
}

void use_input(tg_step* step, const char* name) { step->used_inputs.emplace_back(name); }

Plan& plan_of(tg_step* step) {
  if (step->plan == nullptr) throw bad_input("the plug-in planned in a step that is no plan");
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

void deal_pack(tg_step* step, const std::int32_t* shards, std::int32_t shard_count, std::int64_t worker,
               std::int32_t on_gpu, double core_seconds) {
  const std::span own(shards, std::max(shard_count, 0));
  if (std::ranges::any_of(own, [](int shard) { return shard < 0 || shard >= max_shards; }))
    throw bad_input("a shard's number is from 0 to {}", max_shards - 1);
  last_pack(step).dealing = {
      {own.begin(), own.end()}, worker, on_gpu != 0, std::isfinite(core_seconds) ? core_seconds : 0};
}

void need_memory(tg_step* step, std::uint64_t bytes) { plan_of(step).pack_memory_bytes = bytes; }
void expect_output(tg_step* step, std::uint64_t bytes) { plan_of(step).output_bytes = bytes; }
void wait_for_input(tg_step* step) { plan_of(step).waits = true; }
void pass_pieces(tg_step* step, std::int64_t count) { plan_of(step).passed_pieces = count; }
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
  const int threads = step->kernels == nullptr ? 1 : step->kernels->device().threads();
  const std::int64_t length = (count - 1) / (threads * ranges_per_thread) + 1;
  parallel_for(threads, static_cast<int>((count - 1) / length + 1), [&](int range, int /*thread*/) {
    const std::int64_t begin = range * length;
    body(data, begin, begin + std::min(length, count - begin));
  });
}

GpuKernels& kernels_of(tg_step* step) {
  if (step->kernels == nullptr || step->kernels->device().gpu() == nullptr)
    throw bad_input("the plug-in used a GPU in a step that has none");
  return *step->kernels;
}

// Drivers refuse buffers and transfers of no bytes.
void gpu_allocate(tg_step* step, std::uint64_t size, tg_buffer** buffer) {
  *buffer = new tg_buffer{kernels_of(step).device().gpu()->allocate(std::max<std::uint64_t>(size, 1)), size};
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

template <bool is_guarded>
constexpr tg_host table{.size = sizeof(tg_host),
                        .last_error = []() -> const char* { return last_error.data(); },
                        .set_error = [](tg_step* step, const char* text) { step->error = text; },
                        .value = value,
                        .file_size = call<is_guarded, file_size>,
                        .read = call<is_guarded, read>,
                        .append = call<is_guarded, append>,
                        .add_pack = call<is_guarded, add_pack>,
                        .instruct = call<is_guarded, instruct>,
                        .pack_needs = call<is_guarded, pack_needs>,
                        .pack_reads = call<is_guarded, pack_reads>,
                        .keep = call<is_guarded, keep>,
                        .set_state = call<is_guarded, set_state>,
                        .add_output = call<is_guarded, add_output>,
                        .report = call<is_guarded, report>,
                        .warn = call<is_guarded, warn>,
                        .parallel_for = call<is_guarded, share_out>,
                        .gpu_allocate = call<is_guarded, gpu_allocate>,
                        .gpu_free = [](tg_buffer* buffer) { delete buffer; },
                        .gpu_write = call<is_guarded, gpu_write>,
                        .gpu_read = call<is_guarded, gpu_read>,
                        .gpu_launch = call<is_guarded, gpu_launch>,
                        .open_file = call<is_guarded, open_file>,
                        .read_file = call<is_guarded, read_file>,
                        .close_file = [](tg_file* file) { delete file; },
                        .find_entry = call<is_guarded, find_entry>,
                        .list_folder = call<is_guarded, list_folder>,
                        .full_name = call<is_guarded, full_name>,
                        .place_in_output = call<is_guarded, place_in_output>,
                        .reserve_output = call<is_guarded, reserve_output>,
                        .use_input = call<is_guarded, use_input>,
                        .deal_pack = call<is_guarded, deal_pack>,
                        .need_memory = call<is_guarded, need_memory>,
                        .expect_output = call<is_guarded, expect_output>,
                        .wait_for_input = call<is_guarded, wait_for_input>,
                        .pass_pieces = call<is_guarded, pass_pieces>};

}  // namespace

const tg_host& guarded_host() { return table<true>; }
const tg_host& throwing_host() { return table<false>; }

void forget_last_error() { last_error.front() = '\0'; }

}  // namespace traygrid

void tg_step::add_values(std::int32_t scope, const traygrid::Params& params) {
  for (const auto& [name, value] : params) {
    const auto* names = std::get_if<std::vector<std::string>>(&value);
    values[{scope, name}] = names != nullptr ? *names : std::vector{traygrid::to_string(value)};
  }
}

void tg_step::add_device(traygrid::GpuKernels& of_device) {
  kernels = &of_device;
  traygrid::Device& device = of_device.device();
  add_fact("backend", to_string(device.backend()));
  add_fact("threads", device.threads());
  if (device.gpu() == nullptr) return;
  add_fact("gpu_memory_bytes", device.gpu()->limits().memory_bytes);
  add_fact("gpu_buffer_bytes", device.gpu()->limits().buffer_bytes);
}
