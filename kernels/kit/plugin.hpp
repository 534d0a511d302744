// The kit in which apps are written, be they plug-ins or built in. docs/apps.md has a tutorial.
//
//   struct Mine {
//     static tg::Description describe();
//     static std::vector<std::string> check(const tg::Step& step);  // If it is wanted.
//     static tg::Next begin(tg::Plan& plan);
//   };
//   TRAYGRID_PLUGIN(Mine)
//
// `check` refuses bad input before anything runs, and names the files that the job will read. `begin` is the
// first plan step, and rounds.hpp says how the job goes on from there. Any step may be run twice, or on
// another worker.
//
// An app that names its packs itself has `void plan(tg::Plan&)` and `void compute(tg::Pack&)` in place of
// `begin`. One object of it serves one job on one device.
#pragma once

#include "kernels/kit/rounds.hpp"

namespace tg::detail {

// Makes the functions of the C interface for an app. A built-in one lets its exceptions through them as they
// are.
template <typename App, bool is_built_in>
class Entry {
 public:
  static const tg_plugin* get() { return &entry().plugin_; }

 private:
  struct Instance {
    Session session;
    std::optional<App> app;  // Its first step makes it, and can report what its constructor throws.
  };
  static constexpr bool has_rounds = requires(Plan& plan) { App::begin(plan); };

  Entry() {
    options_.reserve(about_.options.size());
    for (const Option& each : about_.options) {
      options_.push_back({sizeof(tg_option), each.type, each.flags, each.name.c_str(),
                          each.placeholder.c_str(), each.help.c_str(), each.fallback.c_str(),
                          each.choices.c_str(), each.least, each.most});
      list_.push_back(&options_.back());
    }
    list_.push_back(nullptr);
    plugin_ = {.interface_version = TG_INTERFACE_VERSION,
               .size = sizeof(tg_plugin),
               .name = about_.name.c_str(),
               .version = about_.version,
               .summary = about_.summary.c_str(),
               .example = about_.example.c_str(),
               .options = list_.data(),
               .tolerance = about_.tolerance,
               .timeout_seconds = about_.timeout_seconds,
               .create = []() -> void* { return new Instance; },
               .destroy = [](void* instance) { delete static_cast<Instance*>(instance); },
               .plan = run<plan>,
               .compute = run<compute>,
               .check = run<check>};
  }

  static const Entry& entry() {
    static const Entry only;
    return only;
  }

  static Params params_of(const Step& step) {
    Params params;
    for (const tg_option& option : entry().options_) {
      if (!step.has_option(option.name)) continue;
      traygrid::Value& value = params[option.name] = step.option(option.name);
      if (option.type == TG_NUMBER || option.type == TG_INTEGER) value = step.option<double>(option.name);
      if (option.type == TG_FLAG) value = step.option<bool>(option.name);
      if (option.type == TG_FILES) value = step.file_names(option.name);
    }
    return params;
  }

  static void check(Instance& instance) {
    const Step step(instance.session);
    if constexpr (requires { App::check(step); }) {
      for (const std::string& name : App::check(step)) step.link().call(&tg_host::use_input, name.c_str());
    }
  }

  static void plan(Instance& instance) {
    Plan plan(instance.session);
    if constexpr (!has_rounds) {
      (instance.app ? *instance.app : instance.app.emplace()).plan(plan);
    } else if (plan.round() == 1) {
      [[maybe_unused]] const Next next = App::begin(plan);
    } else {
      const std::string state = plan.state();
      const std::size_t gap = state.find(' ');
      [[maybe_unused]] const Next next =
          Directory::get().plans.at(state.substr(0, gap))(plan, state.substr(gap + 1));
    }
  }

  static void compute(Instance& instance) {
    Pack pack(instance.session);
    if constexpr (has_rounds) {
      Directory::get().packs.at(pack.instruction("stage"))(pack);
    } else {
      (instance.app ? *instance.app : instance.app.emplace()).compute(pack);
    }
  }

  template <void (*work)(Instance&)>
  static tg_status run(void* object, const tg_host* host, tg_step* step) {
    Instance& instance = *static_cast<Instance*>(object);
    try {
      instance.session.link = {host, step};
      if (Params params = params_of(Step(instance.session)); params != instance.session.params)
        instance.session.params = std::move(params);
      work(instance);
      return TG_OK;
    } catch (...) {
      instance.session.forget();
      if (is_built_in) throw;
      return report_exception(host, step);
    }
  }

  static tg_status report_exception(const tg_host* host, tg_step* step) noexcept {
    try {
      throw;
    } catch (const std::exception& exception) {
      host->set_error(step, exception.what());
      const auto* error = dynamic_cast<const traygrid::Error*>(&exception);
      if (error != nullptr && !error->retry_can_help()) return TG_BAD_INPUT;
    } catch (...) {
      host->set_error(step, "it threw something that is no std::exception");
    }
    return TG_FAILED;
  }

  const Description about_ = App::describe();
  std::vector<tg_option> options_;
  std::vector<const tg_option*> list_;
  tg_plugin plugin_{};
};

}  // namespace tg::detail

// Write this once for an app, outside any namespace.
#ifdef TRAYGRID_BUILT_IN
#include "kernels/kit/built_in.hpp"
#define TRAYGRID_PLUGIN(App) template const bool traygrid::is_built_in<App>;
#else
#define TRAYGRID_PLUGIN(App) \
  TG_EXPORT const tg_plugin* traygrid_plugin() { return tg::detail::Entry<App, false>::get(); }
#endif
