#include "kernels/host/library.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/devices/gpu/shared_library.hpp"

namespace traygrid {
namespace {

constexpr double longest_timeout_seconds = 365 * 24 * 3600.0;

// A struct of an earlier version is shorter than ours.
template <typename Struct>
Struct copy_of(const Struct* theirs) {
  Struct ours{};
  std::memcpy(&ours, theirs, std::min<std::size_t>(theirs->size, sizeof ours));
  return ours;
}

std::string text_of(const char* text) { return text == nullptr ? "" : text; }

Option::Type type_of(const tg_option& option) {
  switch (option.type) {
    case TG_TEXT:
    case TG_RANGE: return Option::Type::text;
    case TG_FILE_OR_TEXT: return Option::Type::file_or_text;
    case TG_NUMBER: return Option::Type::number;
    case TG_INTEGER: return Option::Type::integer;
    case TG_FLAG: return Option::Type::flag;
    case TG_CHOICE: return Option::Type::choice;
    case TG_FILE:
    case TG_FILES: return Option::Type::file;
    default: throw bad_input("its option '{}' has the unknown type {}", text_of(option.name), option.type);
  }
}

Option option_of(const tg_option& given) {
  if ((given.flags & ~std::uint32_t{TG_POSITIONAL | TG_REQUIRED}) != 0)
    throw bad_input("its option '{}' has the unknown flags {}", text_of(given.name), given.flags);
  Option option{.name = text_of(given.name),
                .type = type_of(given),
                .placeholder = replace_all(text_of(given.placeholder), "...", ""),
                .help = text_of(given.help),
                .positional = (given.flags & TG_POSITIONAL) != 0,
                .required = (given.flags & TG_REQUIRED) != 0,
                .choices = split_list(text_of(given.choices), '|')};
  if (given.type == TG_FILES) option.form = Option::Form::list;
  if (given.type == TG_RANGE) option.form = Option::Form::range;
  if (given.least != 0 || given.most != 0)
    std::tie(option.least, option.most) = std::tie(given.least, given.most);
  if (option.type == Option::Type::file && option.placeholder.empty()) option.placeholder = "FILE";
  if (given.type == TG_FILES) option.placeholder += "...";
  if (given.fallback != nullptr) {
    const auto number = parse_decimal(given.fallback);
    const bool is_numeric = number && (given.type == TG_NUMBER || given.type == TG_INTEGER);
    option.fallback = is_numeric ? Value(*number) : Value(text_of(given.fallback));
  }
  return option;
}

plugin::Traits traits_of(const tg_plugin& entry, const GpuCode& kernels) {
  plugin::Traits traits{.app = {text_of(entry.name), entry.version, text_of(entry.summary),
                                split_list(text_of(entry.example), '\n')}};
  for (const auto* next = entry.options; next != nullptr && *next != nullptr; ++next)
    traits.app.options.push_back(option_of(copy_of(*next)));

  if (!kernels.fatbin.empty()) traits.backends.push_back(Backend::cuda);
  if (!kernels.source.empty()) traits.backends.push_back(Backend::opencl);
  traits.backends.insert(traits.backends.end(), {Backend::openmp, Backend::serial});

  if (!std::isfinite(entry.tolerance) || !(std::abs(entry.timeout_seconds) <= longest_timeout_seconds))
    throw bad_input("its tolerance must be a number, and its time-out at most a year");
  if (entry.tolerance != 0) traits.tolerance = entry.tolerance;
  if (entry.timeout_seconds != 0) {
    traits.timeout =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(entry.timeout_seconds));
  }
  return traits;
}

tg_plugin entry_of(const SharedLibrary& library) {
  auto* const find_entry = library.find<decltype(traygrid_plugin)>("traygrid_plugin");
  const tg_plugin* const theirs = find_entry == nullptr ? nullptr : find_entry();
  if (theirs == nullptr)
    throw bad_input("it is no plug-in, for it has no traygrid_plugin(): see TRAYGRID_PLUGIN in plugin.hpp");
  if (theirs->interface_version == 0 || theirs->interface_version > TG_INTERFACE_VERSION) {
    throw unavailable(
        "it is built for version {} of the plug-in interface, and this Traygrid has version {}: build it "
        "against this Traygrid's headers, or update Traygrid",
        theirs->interface_version, TG_INTERFACE_VERSION);
  }
  const tg_plugin entry = copy_of(theirs);
  if (entry.plan == nullptr || entry.compute == nullptr) throw bad_input("it lacks a plan or a compute");
  return entry;
}

GpuCode kernels_of(const SharedLibrary& library) {
  auto* const find_kernels = library.find<decltype(traygrid_kernels)>("traygrid_kernels");
  const tg_kernels* const theirs = find_kernels == nullptr ? nullptr : find_kernels();
  if (theirs == nullptr) return {};
  const tg_kernels kernels = copy_of(theirs);
  return {kernels.source == nullptr ? "" : kernels.source,
          {static_cast<const char*>(kernels.fatbin), kernels.fatbin_size}};
}

}  // namespace

Library library_of(const tg_plugin& entry, const GpuCode& kernels) {
  return {traits_of(entry, kernels), entry, kernels};
}

Library load_library(const std::filesystem::path& file) {
  try {
    const SharedLibrary shared(std::filesystem::absolute(file));
    return library_of(entry_of(shared), kernels_of(shared));
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("cannot load the plug-in: {}", error.what()));
  }
}

}  // namespace traygrid
