// A Traygrid plug-in in C++20. docs/plugins.md has a tutorial.
//
//   struct Mine {
//     static tg::Description describe();
//     void plan(tg::Plan& plan);
//     void compute(tg::Pack& pack);
//   };
//   TRAYGRID_PLUGIN(Mine)
//
// One object serves one job on one device, so it may keep what it has loaded from pack to pack. Any step may
// be run twice, or by another object: what the job depends on belongs in files and in the plan's state.
#pragma once

#include <optional>

#include "step.hpp"

namespace tg {

// As tg_option and tg_plugin in plugin.h.
struct Option {
  const char* name = nullptr;
  std::int32_t type = TG_TEXT;
  std::uint32_t flags = 0;
  const char* placeholder = nullptr;
  const char* help = nullptr;
  const char* fallback = nullptr;
  const char* choices = nullptr;
};

struct Description {
  const char* name = nullptr;
  std::int32_t version = 1;
  const char* summary = nullptr;
  const char* example = nullptr;
  std::vector<Option> options{};
  double tolerance = 0;
  double timeout_seconds = 0;
};

namespace detail {

inline tg_status guarded(const tg_host* host, tg_step* step, const auto& work) noexcept {
  try {
    work();
    return TG_OK;
  } catch (const BadInput& error) {
    host->set_error(step, error.what());
    return TG_BAD_INPUT;
  } catch (const std::exception& error) {
    host->set_error(step, error.what());
  } catch (...) {
    host->set_error(step, "it threw something that is no std::exception");
  }
  return TG_FAILED;
}

// The app is made by its first step, which can report what its constructor throws.
template <typename App>
class Entry {
 public:
  Entry() {
    const Description about = App::describe();
    options_.reserve(about.options.size());
    for (const Option& each : about.options) {
      options_.push_back({sizeof(tg_option), each.type, each.flags, each.name, each.placeholder, each.help,
                          each.fallback, each.choices});
      list_.push_back(&options_.back());
    }
    list_.push_back(nullptr);
    plugin_ = {.interface_version = TG_INTERFACE_VERSION,
               .size = sizeof(tg_plugin),
               .name = about.name,
               .version = about.version,
               .summary = about.summary,
               .example = about.example,
               .options = list_.data(),
               .tolerance = about.tolerance,
               .timeout_seconds = about.timeout_seconds,
               .create = []() -> void* { return new std::optional<App>; },
               .destroy = [](void* instance) { delete static_cast<std::optional<App>*>(instance); },
               .plan = plan,
               .compute = compute};
  }

  const tg_plugin* get() const { return &plugin_; }

 private:
  static App& app_in(void* instance) {
    auto& app = *static_cast<std::optional<App>*>(instance);
    return app ? *app : app.emplace();
  }
  static tg_status plan(void* instance, const tg_host* host, tg_step* step) {
    Plan context(host, step);
    return guarded(host, step, [&] { app_in(instance).plan(context); });
  }
  static tg_status compute(void* instance, const tg_host* host, tg_step* step) {
    Pack context(host, step);
    return guarded(host, step, [&] { app_in(instance).compute(context); });
  }

  std::vector<tg_option> options_;
  std::vector<const tg_option*> list_;
  tg_plugin plugin_{};
};

}  // namespace detail
}  // namespace tg

// Write this once, outside any namespace.
#define TRAYGRID_PLUGIN(App)                     \
  TG_EXPORT const tg_plugin* traygrid_plugin() { \
    static const tg::detail::Entry<App> entry;   \
    return entry.get();                          \
  }
