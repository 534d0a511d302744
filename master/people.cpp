#include "master/people.hpp"

#include <fmt/format.h>

#include "common/base/field.hpp"
#include "common/base/text.hpp"
#include "common/text/quantities.hpp"
#include "master/store/allotments.hpp"
#include "master/store/audit.hpp"
#include "master/store/names.hpp"
#include "master/store/people.hpp"
#include "master/store/retention.hpp"
#include "master/store/sign_ons.hpp"
#include "master/store/users.hpp"

namespace traygrid {
namespace {

using Orders = std::vector<scheduler::Order>;

std::string subject_of(const std::string& name) { return fmt::format("user '{}'", name); }

void require_way_in(const UserStatus& user) {
  if (user.role) return;
  throw conflict("'{}' has no invite any more; 'traygrid invite --returning' makes one", user.name);
}

// What the user would be after the change. Throws if that cannot be.
UserStatus changed_user(store::Database& database, UserStatus user, const UserChange& change) {
  static_cast<Allotment&>(user) = store::changed_allotment(database, user.name, change);
  if (change.role || change.sign_on) require_way_in(user);
  if (change.role) {
    if (!is_person(*change.role)) throw bad_input("a person's role is admin or user").in_field("role");
    if (change.role == Role::user) store::require_other_admin(database, user.name);
    user.role = change.role;
  }
  if (change.sign_on && lower_case(trim(*change.sign_on)) == none_word) {
    user.sign_on.reset();
  } else if (change.sign_on) {
    user.sign_on = store::accept_name(*change.sign_on, "sign_on");
    store::require_sign_on_free(database, *user.sign_on, user.name);
  }
  return user;
}

// Such as "weight from 1 to 2, group from none to 'cryo'".
std::string differences(const UserStatus& before, const UserStatus& after) {
  std::vector<std::string> changes;
  const auto compare = [&](const char* what, auto spell) {
    if (spell(before) != spell(after))
      changes.push_back(fmt::format("{} from {} to {}", what, spell(before), spell(after)));
  };
  const auto quoted = [](const std::string& name) { return name.empty() ? none_word : '\'' + name + '\''; };
  const auto cap = [](std::optional<int> most) { return most ? std::to_string(*most) : none_word; };
  compare("role", [](const UserStatus& user) { return user.role ? name_of(*user.role) : none_word; });
  compare("group", [&](const UserStatus& user) { return quoted(user.group); });
  compare("weight", [](const UserStatus& user) { return user.weight; });
  compare("max cores", [&](const UserStatus& user) { return cap(user.max_cores); });
  compare("max GPUs", [&](const UserStatus& user) { return cap(user.max_gpus); });
  compare("sign-on", [&](const UserStatus& user) { return quoted(user.sign_on.value_or("")); });
  return fmt::format("{}", fmt::join(changes, ", "));
}

std::string accept_heir(store::Database& database, const std::string& typed, const std::string& owner) {
  const UserStatus heir = store::require_user(database, typed);
  if (heir.name == owner) throw bad_input("the jobs of '{}' must go to somebody else", owner);
  require_way_in(heir);
  return heir.name;
}

std::string account_of(const Removal& removal) {
  std::string text = counted(removal.revoked_tokens, "token") + " revoked";
  if (removal.cancelled_jobs > 0)
    text += fmt::format(", {} cancelled", counted(removal.cancelled_jobs, "job"));
  if (removal.deleted_jobs > 0) text += fmt::format(", {} deleted", counted(removal.deleted_jobs, "job"));
  if (removal.new_owner)
    text += fmt::format(", {} now of '{}'", counted(removal.kept_jobs, "job"), *removal.new_owner);
  return text;
}

// Returns the name that the person's jobs, and the record of their use, now bear.
std::string free_name_of(store::Database& database, const std::string& name, const std::string& actor) {
  store::drop_allotment(database, name);
  if (store::is_set_aside(name)) return name;
  return store::vacate_name(database, name, actor).former_holder.value_or(name);
}

}  // namespace

UserStatus People::change(const std::string& name, const UserChange& change, const std::string& actor) {
  UserStatus before;
  UserStatus after;
  const auto plan = [&](store::Database& database) {
    before = store::require_user(database, name);
    after = changed_user(database, before, change);
    return Orders{scheduler::SetAllotment{after.name, static_cast<const Allotment&>(after)}};
  };
  tokens_.revise([&](Tokens::Revision& revision) {
    coordinator_.steer_by_plan(plan, [&](store::Database& database) {
      store::save_allotment(database, after.name, after);
      if (change.role) store::set_role(database, after.name, *change.role);
      if (after.sign_on != before.sign_on) {
        revision.removed = store::end_sign_on(database, after.name);
        if (after.sign_on) store::add_sign_on(database, *after.sign_on, after.name, after.role.value());
      }
      revision.current = store::tokens_of(database, after.name);
      if (const std::string detail = differences(before, after); !detail.empty())
        store::audit(database, {actor, "set", subject_of(after.name), detail});
      return false;
    });
  });
  return after;
}

Removal People::remove(const std::string& name, const RemovalRequest& request, const std::string& actor) {
  if (request.give_to && request.delete_jobs)
    throw bad_input("the jobs can be given away or deleted, but not both").in_field("give_to");
  Removal removal;
  std::optional<std::string> heir;
  std::vector<JobId> cancelled;
  std::vector<JobId> jobs;
  // The newest job goes first, so that one which comes after another is cancelled, and does not fail.
  const auto plan = [&](store::Database& database) {
    removal.name = store::require_user(database, name).name;
    store::require_other_admin(database, removal.name);
    if (request.give_to)
      heir = check_field("give_to", [&] { return accept_heir(database, *request.give_to, removal.name); });
    jobs = store::jobs_of(database, removal.name);
    if (!heir) cancelled = store::unfinished_jobs_of(database, removal.name);
    Orders orders;
    for (const JobId job : cancelled) orders.emplace_back(scheduler::Cancel{job});
    return orders;
  };
  const auto deal_with_jobs = [&](store::Database& database) {
    const std::string owner = free_name_of(database, removal.name, actor);
    store::drop_notices_of(database, owner);
    for (const JobId job : cancelled) store::audit(database, {actor, "cancel", fmt::format("job {}", job)});
    removal.cancelled_jobs = std::ssize(cancelled);
    if (request.delete_jobs) {
      for (const JobId job : jobs) store::delete_job(database, job, actor);
      removal.deleted_jobs = std::ssize(jobs);
    } else if (!jobs.empty()) {
      if (heir) store::hand_over_jobs(database, owner, *heir);
      removal.kept_jobs = std::ssize(jobs);
      removal.new_owner = heir.value_or(owner);
    }
  };
  tokens_.revise([&](Tokens::Revision& revision) {
    coordinator_.steer_by_plan(plan, [&](store::Database& database) {
      revision.removed = store::remove_tokens_of(database, removal.name);
      removal.revoked_tokens = std::ssize(revision.removed);
      deal_with_jobs(database);
      store::audit(database, {actor, "remove", subject_of(removal.name), account_of(removal)});
      return true;
    });
  });

  ChangeLog& changes = coordinator_.activity().changes();
  for (const JobId job : jobs)
    request.delete_jobs ? changes.note_deletion(job, removal.name) : changes.note_change(job);
  return removal;
}

std::string People::sign_on(const std::string& sign_on) {
  std::optional<std::string> hash;
  tokens_.revise([&](Tokens::Revision& revision) {
    coordinator_.call(&CoordinatorCore::rewrite, [&](store::Database& database) {
      store::Vacancy vacancy;
      hash = store::find_sign_on(database, sign_on);
      if (!hash) {
        store::require_name_for_sign_on(database, sign_on);
        vacancy = store::vacate_name(database, sign_on, store::master_actor);
        hash = store::add_sign_on(database, sign_on, sign_on, Role::user);
        store::audit(database, {sign_on, "sign-on", subject_of(sign_on), "for the first time"});
      }
      revision.current[*hash] = store::find_token(database, *hash).value();
      return vacancy.concerns_scheduler;
    });
  });
  return hash.value();
}

}  // namespace traygrid
