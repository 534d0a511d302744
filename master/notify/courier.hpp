// Carries messages to web servers and to the mail server, many at a time on one thread, through libcurl.
//
// It follows no redirect, verifies every certificate, and gives each message 20 s.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>

#include "master/notify/mail.hpp"
#include "master/notify/settings.hpp"

namespace traygrid::notify {

struct Receipt {
  enum class Kind { delivered, refused, failed };  // Only after `failed` can another try help.

  Kind kind = Kind::delivered;
  std::string problem;  // It has nothing of a URL's path, and nothing of a reply's body.
};

class Courier {
 public:
  using Done = std::function<void(Receipt)>;

  explicit Courier(const Settings& settings);
  ~Courier();  // It drops the messages that are under way.

  void post(const std::string& url, std::string json, Done done);
  void send(const Mail& mail, Done done);

  // Works until a message has ended, whose `done` it calls, or for `time`, or until `stop` is requested.
  void run(std::chrono::milliseconds time, const std::stop_token& stop);

 private:
  struct Transfer;

  std::unique_ptr<Transfer> prepare(const std::string& url, std::string body, Done done);
  void start(std::unique_ptr<Transfer> transfer);
  bool finish_transfers();

  const Settings& settings_;
  std::shared_ptr<void> multi_;                           // It is libcurl's handle for all transfers.
  std::map<void*, std::unique_ptr<Transfer>> transfers_;  // Their keys are libcurl's handles for each.
};

}  // namespace traygrid::notify
