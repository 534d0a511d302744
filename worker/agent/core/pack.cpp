#include "worker/agent/core/pack.hpp"

#include <cassert>

namespace traygrid::agent {

void Pack::become(PackLife next) {
  assert(may_become(next));
  state_ = std::move(next);
}

bool Pack::may_become(const PackLife& next) const {
  if (std::holds_alternative<Queued>(next)) return is<Queued, Seated>();
  if (std::holds_alternative<Seated>(next)) return is<Queued>();
  if (std::holds_alternative<Running>(next)) return is<Seated, Frozen>();
  if (std::holds_alternative<Frozen>(next) || std::holds_alternative<SavingState>(next))
    return is<Running, Frozen>();
  return !std::holds_alternative<PendingVerdict>(next) || has_runner();
}

const Placement* Pack::placement() const {
  if (const auto* seated = as<Seated>()) return &seated->placement;
  if (const auto* running = as<Running>()) return &running->placement;
  const auto* saving = as<SavingState>();
  return saving != nullptr && saving->placement ? &*saving->placement : nullptr;
}

KeptResult* Pack::kept() {
  if (auto* uploading = as<Uploading>()) return &uploading->kept;
  auto* reporting = as<Reporting>();
  return reporting != nullptr ? &reporting->kept : nullptr;
}

}  // namespace traygrid::agent
