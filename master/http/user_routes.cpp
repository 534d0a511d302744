#include "master/http/routes.hpp"
#include "master/people.hpp"
#include "master/store/users.hpp"

namespace traygrid::http {
namespace {

void fill_in_standings(Grid& grid, std::span<UserStatus> users) {
  grid.coordinator.inspect([&](const scheduler::Scheduler& scheduler) {
    for (UserStatus& user : users) {
      const auto standing = scheduler.book().shares().standing_of(user.name);
      user.cores = standing.cores;
      user.gpus = standing.gpus;
      user.share_cores = standing.share_cores;
    }
  });
}

}  // namespace

Response get_users(Grid& grid, const Request& request) {
  grid.tokens.uses().save();
  Page<UserStatus> page{grid.readers.ask(store::list_users, owner_limit(request))};
  fill_in_standings(grid, page.items);
  return json_response(page);
}

Response post_user(Grid& grid, const Request& request) {
  const auto change = from_json<UserChange>(request.body, json::Unknown::refuse);
  grid.tokens.uses().save();
  UserStatus user = People(grid.coordinator, grid.tokens)
                        .change(request.parameters.at("name"), change, request.caller.name);
  fill_in_standings(grid, std::span(&user, 1));
  return json_response(user);
}

Response post_user_removal(Grid& grid, const Request& request) {
  const auto asked =
      from_json<RemovalRequest>(request.body.empty() ? "{}" : request.body, json::Unknown::refuse);
  return json_response(People(grid.coordinator, grid.tokens)
                           .remove(request.parameters.at("name"), asked, request.caller.name));
}

}  // namespace traygrid::http
