// A built-in app is a plug-in that is linked into the programs. It can do more, since it is built with
// them: use the whole of its device, start jobs (built_in_children.hpp), and say for itself when two runs
// agree. The master's machine compares replicas, and loads no plug-in.
#pragma once

#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/kit/rounds.hpp"

namespace tg::detail {
template <typename App, bool is_built_in>
class Entry;
}

namespace traygrid {

// It has transfers that run beside kernels, and programs of the app's own choosing.
Device& device_of(const tg::Pack& pack);

// Gives nothing for a file that is to be compared by the end of its name.
using OwnAgreement = std::optional<bool> (*)(const std::string& file, const Source& one, const Source& other);

// The apps call the first as a program starts, and the CMake function traygrid_app calls the second for them.
bool enter_built_in(const tg_plugin* (*entry)(), OwnAgreement agree);
bool enter_kernels(const std::string& app, const GpuCode& kernels);

// An app that names some files itself compares them with `static bool agree(name, one, other)`.
template <typename App>
std::optional<bool> own_agreement(const std::string& file, const Source& one, const Source& other) {
  const auto& agreements = tg::detail::Directory::get().agreements;
  const auto of_field = agreements.find(file.substr(0, file.find('-', file.find('-') + 1)));
  if (of_field != agreements.end()) return of_field->second(one, other);
  if constexpr (requires { App::agree(file, one, other); }) return App::agree(file, one, other);
  return std::nullopt;
}

template <typename App>
const bool is_built_in = enter_built_in(tg::detail::Entry<App, true>::get, own_agreement<App>);

}  // namespace traygrid
