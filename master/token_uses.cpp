#include "master/token_uses.hpp"

#include <ctime>

#include "master/store/accounts.hpp"

namespace traygrid {

void TokenUses::note(const std::string& token_hash) {
  constexpr std::int64_t minute = 60;
  const std::int64_t now = std::time(nullptr);
  const std::scoped_lock lock(mutex_);
  std::int64_t& last = noted_[token_hash];
  if (std::abs(now - last) >= minute) unsaved_[token_hash] = last = now;
}

void TokenUses::save() {
  const std::scoped_lock saving(saving_);
  std::unique_lock lock(mutex_);
  Times times = std::exchange(unsaved_, {});
  lock.unlock();
  if (times.empty()) return;
  try {
    coordinator_.write([&](store::Database& database) {
      for (const auto& [hash, time] : times) store::save_last_use(database, hash, time);
    });
  } catch (const Error&) {
    lock.lock();
    unsaved_.merge(times);
  }
}

}  // namespace traygrid
