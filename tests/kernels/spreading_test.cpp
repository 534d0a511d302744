// How the kit cuts and deals work, for pools of all kinds.
#include <doctest/doctest.h>

#include <random>

#include "kernels/kit/cut.hpp"
#include "kernels/kit/deal.hpp"

namespace tg {
namespace {

constexpr std::int64_t items = 100'000;

Pool pool_of(const std::vector<double>& speeds, double master_bytes_per_second = 1e10) {
  Pool pool{.link_bytes_per_second = master_bytes_per_second};
  for (const double speed : speeds)
    pool.measured.push_back({std::ssize(pool.measured) + 1, speed, 1e8, false, true});
  return pool;
}

std::map<std::int64_t, double> shares_of(const std::vector<Lot>& lots) {
  std::map<std::int64_t, double> shares;
  for (const Lot& lot : lots) {
    for (const Span span : lot.spans) shares[lot.dealing.worker] += static_cast<double>(span.size()) / items;
  }
  return shares;
}

// Returns the share of the shards that had another holder.
double hand_over(const std::vector<Lot>& lots, Pool& pool) {
  pool.holders.resize(traygrid::max_shards);
  double moved = 0;
  for (const Lot& lot : lots) {
    for (const int shard : lot.dealing.shards)
      moved += std::exchange(pool.holders[shard], lot.dealing.worker) == lot.dealing.worker ? 0 : 1;
  }
  return moved / traygrid::max_shards;
}

TEST_CASE("light packs are neither tiny nor long, and fill the pool") {
  const auto packs = [](double seconds, const Pool& pool) { return cut(1'000'000, {seconds}, pool).size(); };
  CHECK(packs(0, {}) == 1);
  CHECK(packs(100, {.workers = 4, .cpus = 16}) == 48);
  CHECK(packs(3000, {}) == 100);
  CHECK(packs(1e12, {}) == 10'000);
}

TEST_CASE("light packs are not so many that each blob crosses the link again and again") {
  const Pool pool = pool_of(std::vector(16, 1.0), 1e8);
  CHECK(cut(items, {.core_seconds = 160}, pool).size() == 192);
  CHECK(cut(items, {.core_seconds = 160, .input_bytes = 1'000'000'000}, pool).size() == 16);
}

TEST_CASE("each slot is dealt as much as its speed, and one that would only delay is dealt nothing") {
  Pool pool = pool_of({1, 3, 4, 4});
  pool.measured[3].link_bytes_per_second = 1e5;
  const auto shares = shares_of(deal(items, {.core_seconds = 200, .bytes_each = 10'000'000}, pool));
  REQUIRE(shares.size() == 3);
  CHECK(shares.at(1) == doctest::Approx(0.125).epsilon(0.01));
  CHECK(shares.at(3) == doctest::Approx(0.5).epsilon(0.01));
}

TEST_CASE("a newcomer among known workers is tried with a small share, and does not merge") {
  Pool pool = pool_of({1, 1, 1, 1});
  pool.measured[0].is_measured = false;
  CHECK(shares_of(deal(items, {200}, pool)).at(1) == doctest::Approx(1.0 / 13).epsilon(0.01));
  for (int turn = 0; turn < 4; ++turn) CHECK(merging_slots(pool, turn).front().worker == 2 + turn % 3);
}

TEST_CASE("packs that each return a volume go to only as many workers as finish sooner") {
  const auto width = [](double seconds, double master_bytes_per_second) {
    const Pool pool = pool_of(std::vector(100, 1.0), master_bytes_per_second);
    return shares_of(deal(items, {seconds, 100'000'000}, pool)).size();
  };
  CHECK(width(2, 1e8) == 1);
  CHECK(width(50, 1e8) <= 6);
  CHECK(width(50, 1e10) >= 10);
  CHECK(width(50'000, 1e8) == 100);
}

TEST_CASE("shards stay where they are in spite of noise, and only those of a worker that has gone move") {
  const Cost cost{.core_seconds = 200, .bytes_each = 1'000'000, .input_bytes = 1'000'000'000, .rounds = 8};
  Pool pool = pool_of(std::vector(10, 1.0));
  hand_over(deal(items, cost, pool), pool);
  pool.measured[2].speed = 1.07;
  pool.measured[5].speed = 0.95;
  CHECK(hand_over(deal(items, cost, pool), pool) == 0);
  pool.measured.erase(pool.measured.begin() + 4);
  CHECK(hand_over(deal(items, cost, pool), pool) == doctest::Approx(0.1).epsilon(0.02));
  pool.measured.push_back({11, 1, 1e8, false, true});
  CHECK(hand_over(deal(items, cost, pool), pool) < 0.15);
  CHECK(shares_of(deal(items, cost, pool)).at(11) > 0.08);
}

TEST_CASE("a worker that has come by too many shards gives up all that it has too many") {
  const Cost cost{.core_seconds = 200, .bytes_each = 1'000'000, .input_bytes = 1'000'000'000, .rounds = 8};
  Pool pool = pool_of(std::vector(10, 1.0));
  pool.measured[0].speed = 1.14;
  hand_over(deal(items, cost, pool), pool);
  pool.measured[0].speed = 1;
  CHECK(shares_of(deal(items, cost, pool)).at(1) < 0.102);
}

TEST_CASE("whatever the pool and the cost, each item is dealt once, in packs that fit") {
  std::mt19937 random(1);
  const auto any = [&](double most_power) {
    return std::pow(10, std::uniform_real_distribution(0.0, most_power)(random));
  };
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const auto count = static_cast<std::int64_t>(any(6));
    Pool pool{.link_bytes_per_second = any(11)};
    for (auto slots = random() % 40; slots > 0; --slots)
      pool.measured.push_back(
          {static_cast<std::int64_t>(1 + random() % 30), any(6) / 1000, any(10), false, trial % 2 == 0});
    for (auto shards = random() % 5000; shards > 0; --shards)
      pool.holders.push_back(static_cast<std::int64_t>(random() % 40));
    const Cost cost{.core_seconds = any(8) - 1,
                    .bytes_each = static_cast<std::uint64_t>(any(9)) - 1,
                    .input_bytes = static_cast<std::uint64_t>(any(12)),
                    .most_items = count / 100 + 1};
    std::vector<Span> spans;
    for (const Lot& lot : deal(count, cost, pool)) {
      std::int64_t size = 0;
      for (const Span span : lot.spans) size += spans.emplace_back(span).size();
      REQUIRE((size > 0 && size <= cost.most_items));
    }
    std::ranges::sort(spans, {}, &Span::first);
    std::int64_t end = 0;
    for (const Span span : spans) REQUIRE(span.first == std::exchange(end, span.end));
    REQUIRE(end == count);
  }
}

}  // namespace
}  // namespace tg
