#include "master/http/allowance.hpp"

#include <algorithm>

namespace traygrid::http {
namespace {

constexpr std::size_t max_requests_per_caller = 1024;
constexpr std::uint64_t small_body_bytes = 64 << 10;  // Never refused, so that heartbeats always pass.
constexpr std::uint64_t max_body_bytes_per_caller = 256 << 20;
constexpr std::uint64_t max_body_bytes = 1 << 30;

}  // namespace

Allowances::Allowances(std::size_t max_connections)
    : requests_per_caller_(std::min(max_requests_per_caller, max_connections / 4)) {}

Allowance::Allowance(std::shared_ptr<Allowances> all, const store::Caller& caller)
    : all_(std::move(all)), account_(caller.name, caller.worker) {
  const std::scoped_lock lock(all_->mutex_);
  std::size_t& requests = all_->uses_[account_].requests;
  if (requests >= all_->requests_per_caller_)
    throw unavailable("you have {} requests under way, which is the limit", requests);
  ++requests;
}

Allowance::~Allowance() {
  const std::scoped_lock lock(all_->mutex_);
  Allowances::Use& use = all_->uses_[account_];
  all_->body_bytes_ -= body_bytes_;
  use.body_bytes -= body_bytes_;
  if (--use.requests == 0) all_->uses_.erase(account_);
}

void Allowance::hold_body(std::uint64_t bytes) {
  if (bytes <= std::max(small_body_bytes, body_bytes_)) return;
  const std::uint64_t more = bytes - body_bytes_;
  const std::scoped_lock lock(all_->mutex_);
  Allowances::Use& use = all_->uses_[account_];
  if (use.body_bytes + more > max_body_bytes_per_caller || all_->body_bytes_ + more > max_body_bytes)
    throw unavailable("the master is busy with too many large requests at once");
  use.body_bytes += more;
  all_->body_bytes_ += more;
  body_bytes_ = bytes;
}

}  // namespace traygrid::http
