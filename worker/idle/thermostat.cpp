#include "worker/idle/thermostat.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::idle {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::duration<double> smoothing =
    4s;  // A core's temperature leaps with each burst of work.
constexpr auto time_to_cool = 12s;
constexpr auto time_to_warm = 60s;
constexpr double margin_celsius = 8;

int step_for(int cores) { return std::max(1, cores / 4); }

}  // namespace

void Thermostat::note(Time now, std::optional<double> celsius, std::optional<int> limit, int cores,
                      bool is_computing) {
  if (!celsius || !limit) {
    *this = {};
    return;
  }
  const double memory = std::exp(-((now - last_reading_) / smoothing));
  const double mean = memory * mean_celsius_.value_or(*celsius) + (1 - memory) * *celsius;
  mean_celsius_ = mean;
  last_reading_ = now;
  const int before = shed_ = std::min(shed_, cores);
  if (mean > *limit && is_computing && now - last_change_ >= time_to_cool) {
    shed_ = std::min(cores, shed_ + step_for(cores - shed_));
  } else if (mean < *limit - (shed_ == cores ? 0 : margin_celsius) && now - last_change_ >= time_to_warm) {
    shed_ = std::max(0, shed_ - step_for(cores - shed_));
  }
  if (shed_ != before) last_change_ = now;
}

}  // namespace traygrid::idle
