// The list of built-in apps.
#include "kernels/cryoem/apps.hpp"

#include "common/base/error.hpp"
#include "kernels/app.hpp"
#include "kernels/fbp/app.hpp"
#include "kernels/md/fields/apps.hpp"
#include "kernels/md/rdf/app.hpp"
#include "kernels/md/rmsf/app.hpp"
#include "kernels/pet/app.hpp"

namespace traygrid {
namespace {

std::vector<std::unique_ptr<App>> all_apps() {
  std::vector<std::unique_ptr<App>> apps;
  apps.push_back(fbp::make_fbp_app());
  for (const auto make : {cryoem::make_align_app, cryoem::make_reconstruct_app, cryoem::make_refine_app,
                          cryoem::make_simulate_app})
    apps.push_back(make());
  apps.push_back(md::fields::make_potential_app());
  apps.push_back(md::fields::make_density_app());
  apps.push_back(md::fields::make_orbital_app());
  apps.push_back(pet::make_mlem_app());
  apps.push_back(md::make_rdf_app());
  apps.push_back(md::make_rmsf_app());
  return apps;
}

}  // namespace

std::vector<AppDescription> describe_apps() {
  std::vector<AppDescription> descriptions;
  for (const auto& app : all_apps()) descriptions.push_back(app->describe());
  return descriptions;
}

std::unique_ptr<App> make_app(std::string_view name) {
  for (auto& app : all_apps()) {
    if (app->describe().name == name) return std::move(app);
  }
  throw bad_input("there is no app '{}': `traygrid apps` lists them", name);
}

}  // namespace traygrid
