#include "common/task_queue.hpp"

namespace traygrid {

void TaskQueue::post(Task task) {
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  arrived_.notify_one();
}

TaskQueue::Task TaskQueue::take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!arrived_.wait(lock, stop, [&] { return !tasks_.empty(); }) || stop.stop_requested()) return {};
  Task task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

void TaskQueue::run_ready(Clock::time_point deadline, const std::stop_token& stop) {
  std::deque<Task> ready;
  {
    std::unique_lock lock(mutex_);
    arrived_.wait_until(lock, stop, deadline, [&] { return !tasks_.empty(); });
    ready.swap(tasks_);
  }
  for (const Task& task : ready) task();
}

ThreadPool::ThreadPool(int threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      while (const TaskQueue::Task task = queue_.take(stop)) task();
    });
  }
}

}  // namespace traygrid
