// Runs a method round after round, and then hands on to its sequel.
//
// A method has
//
//   auto round(tg::Plan&, const Dataset&);                  which plans one
//   bool take(tg::Plan&, Dataset&, const Results&...);      which takes its results, and says whether it has
//   ended
//
// and a sequel has `tg::Next after(tg::Plan&, const Method&, Dataset)`.
#pragma once

#include "kernels/apps/cryoem/particles/dataset.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

template <typename Method, typename Sequel>
struct Iterating {
  Method method;
  Sequel sequel;
  tg::Shared<Dataset> particles{};

  tg::Next go_on(tg::Plan& plan, const Dataset& dataset) {
    particles = plan.share(dataset);
    return method.round(plan, dataset).then(*this);
  }

  tg::Next next(tg::Plan& plan, const auto&... results) {
    Dataset dataset = plan.load(particles);
    return method.take(plan, dataset, results...) ? sequel.after(plan, method, std::move(dataset))
                                                  : go_on(plan, dataset);
  }
};

template <typename Method, typename Sequel>
tg::Next iterate(tg::Plan& plan, const Dataset& dataset, Method method, Sequel sequel) {
  return Iterating<Method, Sequel>{std::move(method), std::move(sequel)}.go_on(plan, dataset);
}

}  // namespace traygrid::cryoem
