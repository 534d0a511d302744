#include "kernels/kit/built_in.hpp"

#include "common/base/error.hpp"
#include "kernels/host/table.hpp"
#include "kernels/kit/built_in_children.hpp"

namespace traygrid {
namespace {

// An app describes itself only when it is asked for, since that is more than a program's start may rely on.
struct BuiltInApps {
  std::vector<std::pair<const tg_plugin* (*)(), OwnAgreement>> entries;
  std::map<std::string, GpuCode, std::less<>> kernels;
};

BuiltInApps& all() {
  static BuiltInApps apps;
  return apps;
}

}  // namespace

bool enter_built_in(const tg_plugin* (*entry)(), OwnAgreement agree) {
  all().entries.emplace_back(entry, agree);
  return true;
}

bool enter_kernels(const std::string& app, const GpuCode& kernels) {
  return all().kernels.emplace(app, kernels).second;
}

Library built_in_app(std::string_view name) {
  for (const auto& [entry, agree] : all().entries) {
    if (entry()->name != name) continue;
    const auto kernels = all().kernels.find(name);
    Library library = library_of(*entry(), kernels == all().kernels.end() ? GpuCode() : kernels->second);
    library.traits.backends.assign(all_backends.begin(), all_backends.end());
    library.agree = agree;
    return library;
  }
  throw bad_input("there is no app '{}': `traygrid apps` lists them", name);
}

std::vector<AppDescription> describe_apps() {
  std::vector<AppDescription> apps;
  for (const auto& [entry, agree] : all().entries) apps.push_back(library_of(*entry(), {}).traits.app);
  std::ranges::sort(apps, {}, &AppDescription::name);
  return apps;
}

Device& device_of(const tg::Pack& pack) { return pack.link().step->kernels->device(); }

void children::start(tg::Plan& plan, ChildJob job) { plan.link().step->plan->child = std::move(job); }

const ChildResults& children::results(const tg::Plan& plan) {
  const ChildResults* given = plan.link().step->child;
  if (given == nullptr) throw bad_input("the job that this one waits for was never started: submit it again");
  return *given;
}

}  // namespace traygrid
