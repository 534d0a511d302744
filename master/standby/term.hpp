// One spell as the active master. A thread of its own tells the database each second that the master lives,
// however long a transaction takes.
#pragma once

#include <functional>
#include <thread>

#include "master/store/mastership.hpp"

namespace traygrid {

// A standby takes over from a master that has not beaten for this long, and that master steps down.
inline constexpr std::chrono::seconds longest_silence{7};

class Term {
 public:
  // `stop` ends it too.
  Term(const std::string& url, const std::stop_token& stop);

  // For all connections of this term. Its stop token tells when the term is over.
  const store::Address& address() const { return address_; }

  // Until the term has begun.
  store::Database& database() { return database_; }
  bool begin(const store::Mastership& seen);

 private:
  void keep_beating(const std::stop_token& stop);

  std::stop_source end_;
  std::stop_callback<std::function<void()>> on_stop_;
  store::Address address_;
  store::Database database_;
  std::jthread thread_;
};

}  // namespace traygrid
