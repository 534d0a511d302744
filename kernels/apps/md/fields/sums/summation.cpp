#include "kernels/apps/md/fields/sums/summation.hpp"

#include <string_view>

#include "common/base/error.hpp"
#include "kernels/apps/md/fields/multilevel/cpu_loops.hpp"
#include "kernels/apps/md/fields/multilevel/near_charges.hpp"
#include "kernels/apps/md/fields/sums/cpu_sums.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/devices/host_floats.hpp"
#include "kernels/devices/stretches.hpp"

namespace traygrid::embedded {
std::string_view fields_source();
std::string_view fields_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::md::fields {
namespace {

constexpr int gaussians_for_coulomb = 8;  // So many terms take as long as one, at most.
constexpr int busy_groups = 2048;         // So many keep the largest card busy.
constexpr int coulomb_group_points = sum_threads * thread_columns;
constexpr int gaussian_group_points = sum_threads * group_planes;

class CpuSummation final : public Summation {
 public:
  explicit CpuSummation(int threads) : threads_(threads) {}

  void coulomb(std::span<const PlacedTerm> terms, const Patch& patch, float contact,
               std::span<float> values) override {
    sum_coulomb(terms, patch, contact, values, threads_);
  }

  void near_coulomb(const NearCharges& charges, const Patch& patch, float contact,
                    std::span<float> values) override {
    sum_near_coulomb(charges, patch, contact, values, threads_);
  }

  void gaussians(std::span<const PlacedTerm> terms, const Patch& patch, std::span<float> values) override {
    sum_gaussians(terms, patch, values, threads_);
  }

 private:
  int threads_;
};

class GpuSummation final : public Summation {
 public:
  GpuSummation(Gpu& gpu, std::int64_t launch_evaluations)
      : gpu_(gpu),
        launch_evaluations_(launch_evaluations),
        program_(gpu.load({embedded::fields_source(), embedded::fields_fatbin()})),
        coulomb_(program_->kernel("coulomb")),
        near_coulomb_(program_->kernel("near_coulomb")),
        gaussians_(program_->kernel("gaussians")),
        terms_(gpu.allocate(most_batch_terms * sizeof(PlacedTerm))),
        host_(gpu) {
    if (std::min(gpu.max_group_threads(*coulomb_), gpu.max_group_threads(*gaussians_)) < sum_threads)
      throw unavailable("this GPU cannot run groups of {} threads: use another compute path",
                        int{sum_threads});
  }

  void coulomb(std::span<const PlacedTerm> terms, const Patch& patch, float contact,
               std::span<float> values) override {
    const auto [planes, rows, columns] = patch.size;
    const int groups = divide_up(planes * rows * divide_up(columns, thread_columns), sum_threads);
    sum(*coulomb_, groups, launch_evaluations_ / coulomb_group_points, terms, patch, values,
        contact * contact);
  }

  void near_coulomb(const NearCharges& charges, const Patch& patch, float contact,
                    std::span<float> values) override {
    const auto [planes, rows, columns] = patch.size;
    const auto boxes = upload(std::as_bytes(std::span(&charges.search.boxes(), 1)));
    const auto starts = upload(std::as_bytes(charges.search.starts()));
    const auto neighbours = upload(std::as_bytes(charges.search.all()));
    const auto weights = gpu_.upload(charges.weights);
    const double crowding =
        static_cast<double>(charges.weights.size()) / static_cast<double>(charges.search.starts().size());
    reserve(values.size_bytes());
    gpu_.launch(*near_coulomb_,
                {divide_up(rows, near_side) * divide_up(columns, thread_columns),
                 divide_up(planes, near_side), near_threads, crowding},
                {boxes.get(), starts.get(), neighbours.get(), weights.get(), values_.get(), patch.first[0],
                 patch.first[1], patch.first[2], planes, rows, columns, charges.cutoff, contact * contact});
    add_layers(1, values);
  }

  void gaussians(std::span<const PlacedTerm> terms, const Patch& patch, std::span<float> values) override {
    const auto [planes, rows, columns] = patch.size;
    const int groups =
        divide_up(planes, group_planes) * divide_up(rows, group_rows) * divide_up(columns, group_columns);
    sum(*gaussians_, groups, launch_evaluations_ * gaussians_for_coulomb / gaussian_group_points, terms,
        patch, values);
  }

 private:
  // A small patch cannot keep a card busy, so its terms are shared out among several layers of groups.
  // `launch_terms` is for all groups together, and a group takes as long however few of its points count.
  void sum(GpuKernel& kernel, int groups, std::int64_t launch_terms, std::span<const PlacedTerm> terms,
           const Patch& patch, std::span<float> values, auto... more) {
    const int count = static_cast<int>(terms.size());
    const int at_once = static_cast<int>(std::clamp<std::int64_t>(launch_terms / groups, 1, count));
    const int layers = std::clamp(busy_groups / groups, 1, divide_up(at_once, sum_threads));
    reserve(layers * values.size_bytes());
    terms_->write(0, std::as_bytes(terms));
    for (int first = 0; first < count; first += at_once) {
      gpu_.launch(
          kernel,
          {groups, layers, sum_threads, static_cast<double>(std::min(at_once, count - first)) / layers},
          {terms_.get(), first, std::min(first + at_once, count), values_.get(), layers, patch.first[0],
           patch.first[1], patch.first[2], patch.size[0], patch.size[1], patch.size[2], more...});
    }
    add_layers(layers, values);
  }

  std::unique_ptr<GpuBuffer> upload(std::span<const std::byte> bytes) {
    auto buffer = gpu_.allocate(bytes.size());
    buffer->write(0, bytes);
    return buffer;
  }

  void reserve(std::size_t bytes) {
    if (bytes <= values_bytes_) return;
    values_bytes_ = 0;
    values_.reset();
    values_ = gpu_.allocate(bytes);
    values_bytes_ = bytes;
  }

  void add_layers(int layers, std::span<float> values) {
    const std::span<float> all = host_.take(layers * values.size());
    values_->read(0, std::as_writable_bytes(all));
    copy_values<float>(gpu_.threads(), all.first(values.size()), values.data());
    for (int layer = 1; layer < layers; ++layer) {
#pragma omp simd
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += all[layer * values.size() + i];
    }
  }

  Gpu& gpu_;
  std::int64_t launch_evaluations_;
  std::unique_ptr<GpuProgram> program_;
  std::unique_ptr<GpuKernel> coulomb_;
  std::unique_ptr<GpuKernel> near_coulomb_;
  std::unique_ptr<GpuKernel> gaussians_;
  std::unique_ptr<GpuBuffer> terms_;
  std::unique_ptr<GpuBuffer> values_;
  std::size_t values_bytes_ = 0;
  HostFloats host_;
};

}  // namespace

std::unique_ptr<Summation> make_summation(Device& device, std::int64_t launch_evaluations) {
  if (Gpu* gpu = device.gpu()) return std::make_unique<GpuSummation>(*gpu, launch_evaluations);
  return std::make_unique<CpuSummation>(device.threads());
}

}  // namespace traygrid::md::fields
