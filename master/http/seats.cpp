#include "master/http/seats.hpp"

#include <utility>

namespace traygrid::http {

Seat::Seat(Seats& seats, std::function<void()> close)
    : seats_(seats), close_(std::move(close)), list_(&seats.idle) {
  const std::scoped_lock lock(seats.mutex);
  place_ = list_->insert(list_->end(), this);
  if (seats.idle.size() + seats.busy.size() <= seats.limit) return;
  Seat& oldest = *seats.idle.front();
  oldest.leave();
  oldest.close_();
}

Seat::~Seat() {
  const std::scoped_lock lock(seats_.mutex);
  leave();
}

void Seat::set_busy(bool busy) {
  const std::scoped_lock lock(seats_.mutex);
  if (list_ == nullptr) return;
  std::list<Seat*>& next = busy ? seats_.busy : seats_.idle;
  next.splice(next.end(), *std::exchange(list_, &next), place_);
}

void Seat::leave() {
  if (list_ != nullptr) std::exchange(list_, nullptr)->erase(place_);
}

}  // namespace traygrid::http
