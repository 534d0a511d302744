#include "worker/idle/probe.hpp"

#include <cstdlib>
#include <iostream>

#include "common/base/error.hpp"
#include "common/task_queue.hpp"

namespace traygrid::idle {

std::string Probe::ask(std::string_view question, const std::stop_token& stop) {
  if (!child_) child_.emplace(options_);
  {
    const std::stop_callback give_up(stop, [this] { child_->release(); });
    child_->write_line(question);
    if (auto line = child_->read_line(patience_)) return std::move(*line);
  }
  end();
  throw unavailable("{} does not answer", options_.program);
}

void Probe::end() {
  if (child_) child_->finish({});
  child_.reset();
}

void answer_questions(const std::function<std::string(const std::string&)>& answer) {
  divert_stdout();
  ThreadPool answerer(1);
  for (std::string line; std::getline(std::cin, line);)
    answerer.post([&answer, line] { write_line_to_parent(answer(line)); });
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace traygrid::idle
