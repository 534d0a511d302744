// Limits the number of connections. When all seats are taken, a newcomer gets the one that has been idle for
// longest. A connection is idle unless it serves a request with a good token, so strangers can keep nobody
// out.
//
// Any thread may call.
#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace traygrid::http {

class Seat;

struct Seats {
  std::size_t limit = 0;
  std::mutex mutex;
  std::list<Seat*> idle;  // Longest first.
  std::list<Seat*> busy;
};

class Seat {
 public:
  // `close` is called, on the newcomer's thread, if the connection must give way: at once, if all others are
  // busy.
  Seat(Seats& seats, std::function<void()> close);
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;
  ~Seat();

  void set_busy(bool busy);

 private:
  void leave();

  Seats& seats_;
  std::function<void()> close_;
  std::list<Seat*>* list_;  // Null once it has given way.
  std::list<Seat*>::iterator place_;
};

}  // namespace traygrid::http
