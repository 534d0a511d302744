// A built-in app may have another built-in app do a part of its work, as a job of its own. That child belongs
// to the same user and has the same job options. If it fails, so does its parent. It can have no children.
#pragma once

#include "kernels/host/child_job.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid {
namespace children {

void start(tg::Plan& plan, ChildJob job);
const ChildResults& results(const tg::Plan& plan);

template <typename State>
tg::Next resume(tg::Plan& plan, const std::string& stashed) {
  return tg::detail::unstash<State>(plan, stashed).next(plan, results(plan));
}

template <typename State>
std::string enter() {
  std::string step = "child>" + tg::detail::name_of<State>();
  tg::detail::Directory::enter(tg::detail::Directory::get().plans, step, resume<State>);
  return step;
}

template <typename State>
inline const std::string entered_name = enter<State>();

}  // namespace children

// `state` has `next(tg::Plan&, const ChildResults&)`. To keep one of the child's outputs beyond that step,
// name it in a field of the type tg::Shared.
template <typename State>
tg::Next run_child(tg::Plan& plan, ChildJob job, const State& state) {
  children::start(plan, std::move(job));
  tg::detail::set_state(plan, children::entered_name<State>, state);
  return plan.done();
}

}  // namespace traygrid
