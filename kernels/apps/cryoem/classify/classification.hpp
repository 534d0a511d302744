// A classification's plan steps, as a method for `iterate`.
//
// The images are dealt out at random, and the small differences between those classes grow. Maps may then
// settle with two states in one class and one state in two. So twice as many classes are made as are wanted,
// and halfway through the most alike are joined. Where there is junk, the last class is kept for it.
#pragma once

#include "kernels/apps/cryoem/classify/class_options.hpp"
#include "kernels/apps/cryoem/classify/stages.hpp"
#include "kernels/kit/rounds.hpp"

namespace traygrid::cryoem {

struct Classification {
  ClassOptions options;
  int iteration = 1;
  bool has_junk_class = false;
  Sorting sorting;
  Beliefs beliefs;
  tg::Shared<Map> mask;
  tg::Shared<ClassMaps> maps;  // The references, or in the end the classes.
  Census census;
  Repairs repairs;

  // It gives the particles halves of its own.
  static Classification of_images(const tg::Plan& plan, Dataset& dataset, const ClassOptions& options);
  // The particles have their poses against one map, whose refinement has come to these beliefs.
  static Classification of_maps(const Dataset& dataset, const ClassOptions& options, const Beliefs& beliefs,
                                tg::Shared<Map> mask);

  tg::Round<Sort, SolveClasses> round(tg::Plan& plan, const Dataset& dataset) const;
  bool take(tg::Plan& plan, Dataset& dataset, const tg::Results<Sort>& shares,
            const tg::Results<SolveClasses>& solved);

  // Junk's class scores 0.
  std::vector<float> scores() const;

 private:
  int real_classes() const { return options.classes - (has_junk_class ? 1 : 0); }
  int joining_iteration() const { return options.iterations / 2 + 1; }
  Scope scope(std::size_t particles) const;
  void set_out(Regrouping regrouping);
};

}  // namespace traygrid::cryoem
