// Work handed from one thread to another.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace traygrid {

class TaskQueue {
 public:
  using Task = std::function<void()>;
  using Clock = std::chrono::steady_clock;

  void post(Task task);
  // Waits for the next task. Empty once `stop` is requested.
  Task take(const std::stop_token& stop);
  // Waits for a task, the deadline or `stop`, and then runs all tasks that there are.
  void run_ready(Clock::time_point deadline, const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Task> tasks_;
};

// Threads that run tasks in order of arrival. When it goes, it waits for the tasks under way and drops the
// rest.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);

  void post(TaskQueue::Task task) { queue_.post(std::move(task)); }

 private:
  TaskQueue queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace traygrid
