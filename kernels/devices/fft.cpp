#include "kernels/devices/fft.hpp"

#include <fftw3.h>
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <new>

namespace traygrid {
namespace {

// FFTW's planner is not thread-safe; running a plan is.
std::mutex planner_mutex;

struct DestroyPlan {
  void operator()(fftwf_plan plan) const {
    const std::scoped_lock lock(planner_mutex);
    fftwf_destroy_plan(plan);
  }
  void operator()(fftw_plan plan) const {
    const std::scoped_lock lock(planner_mutex);
    fftw_destroy_plan(plan);
  }
};

// Plans are estimated, not measured: measuring takes seconds, and would round differently from run to run.
auto make_plan(std::span<std::complex<float>> values, int length, int sign) {
  const std::scoped_lock lock(planner_mutex);
  auto* data = reinterpret_cast<fftwf_complex*>(values.data());
  return std::unique_ptr<fftwf_plan_s, DestroyPlan>(
      fftwf_plan_many_dft(1, &length, static_cast<int>(values.size()) / length, data, nullptr, 1, length,
                          data, nullptr, 1, length, sign, FFTW_ESTIMATE));
}

auto make_plan(std::span<std::complex<double>> values, int length, int sign) {
  const std::scoped_lock lock(planner_mutex);
  auto* data = reinterpret_cast<fftw_complex*>(values.data());
  return std::unique_ptr<fftw_plan_s, DestroyPlan>(
      fftw_plan_many_dft(1, &length, static_cast<int>(values.size()) / length, data, nullptr, 1, length, data,
                         nullptr, 1, length, sign, FFTW_ESTIMATE));
}

void execute(fftwf_plan plan) { fftwf_execute(plan); }
void execute(fftw_plan plan) { fftw_execute(plan); }

}  // namespace

int fast_fft_length(int least) {
  constexpr int step = 16;
  const auto steps_for = [&](int factor) {
    return std::bit_ceil(static_cast<unsigned>(1 + (least - 1) / (step * factor)));
  };
  return step *
         static_cast<int>(std::min({steps_for(1), 3 * steps_for(3), 5 * steps_for(5), 9 * steps_for(9)}));
}

template <typename Real>
struct Fft<Real>::Plans {
  using Complex = std::complex<Real>;
  using Plan = decltype(make_plan(std::span<Complex>(), 0, 0));

  hwy::AlignedFreeUniquePtr<Complex[]> memory;
  std::span<Complex> values;
  Plan forward;
  Plan backward;
};

template <typename Real>
Fft<Real>::Fft(std::size_t length, int lines) : plans_(std::make_unique<Plans>()) {
  plans_->memory = hwy::AllocateAligned<std::complex<Real>>(length * lines);
  if (!plans_->memory) throw std::bad_alloc();
  plans_->values = {plans_->memory.get(), length * lines};
  plans_->forward = make_plan(values(), static_cast<int>(length), FFTW_FORWARD);
  plans_->backward = make_plan(values(), static_cast<int>(length), FFTW_BACKWARD);
  std::ranges::fill(values(), Real{0});
}

template <typename Real>
Fft<Real>::Fft(Fft&& other) noexcept = default;

template <typename Real>
Fft<Real>& Fft<Real>::operator=(Fft&& other) noexcept = default;

template <typename Real>
Fft<Real>::~Fft() = default;

template <typename Real>
std::span<std::complex<Real>> Fft<Real>::values() {
  return plans_->values;
}

template <typename Real>
void Fft<Real>::forward() {
  execute(plans_->forward.get());
}

template <typename Real>
void Fft<Real>::backward() {
  execute(plans_->backward.get());
}

template class Fft<float>;
template class Fft<double>;

}  // namespace traygrid
