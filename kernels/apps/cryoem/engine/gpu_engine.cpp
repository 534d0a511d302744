// The `cuda` and `opencl` paths: moves the small tables of each operation, and launches its kernel.
#include "kernels/apps/cryoem/engine/gpu_engine.hpp"

#include <algorithm>
#include <complex>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>
#include <tuple>

#include "common/base/error.hpp"
#include "kernels/apps/cryoem/engine/gpu_budget.hpp"
#include "kernels/apps/cryoem/engine/gpu_constants.h"
#include "kernels/devices/host_floats.hpp"

namespace traygrid::embedded {
std::string_view cryoem_source();
std::string_view cryoem_fatbin();
}  // namespace traygrid::embedded

namespace traygrid::cryoem {
namespace {

static_assert(sizeof(Overlap) == overlap_sums * sizeof(float));
constexpr int quad = 4;

class GpuArray final : public Array {
 public:
  // It counts itself in `held_floats`.
  GpuArray(Gpu& gpu, std::size_t floats, std::size_t& held_floats)
      : buffer(gpu.allocate(floats * sizeof(float))), floats_(floats), held_floats_(held_floats) {
    held_floats_ += floats_;
  }
  GpuArray(const GpuArray&) = delete;
  GpuArray& operator=(const GpuArray&) = delete;
  ~GpuArray() override { held_floats_ -= floats_; }

  std::size_t size() const override { return floats_; }
  void write(std::size_t offset, std::span<const float> values) override {
    buffer->write(offset * sizeof(float), std::as_bytes(values));
  }
  void read(std::size_t offset, std::span<float> values) const override {
    buffer->read(offset * sizeof(float), std::as_writable_bytes(values));
  }

  void write_aside(std::size_t offset, std::span<const float> values) override {
    buffer->write_aside(offset * sizeof(float), std::as_bytes(values));
  }

  const std::unique_ptr<GpuBuffer> buffer;

 private:
  std::size_t floats_;
  std::size_t& held_floats_;
};

int groups_for(std::int64_t items, int items_each) {
  return static_cast<int>((items + items_each - 1) / items_each);
}

std::vector<std::complex<float>> matrix_of(const AxisPass& pass) {
  const double step = (pass.forward ? -2 : 2) * std::numbers::pi / pass.period;
  std::vector<std::complex<float>> matrix;
  for (int input = 0; input < pass.from.count; ++input) {
    for (int output = 0; output < pass.to.count; ++output) {
      const double taper = pass.taper[pass.forward ? input : output];
      matrix.emplace_back(std::polar(taper, step * (pass.from.first + input) * (pass.to.first + output)));
    }
  }
  return matrix;
}

class PortableGpuEngine final : public GpuEngine {
 public:
  PortableGpuEngine(Gpu& gpu, int box)
      : gpu_(gpu),
        budget_(gpu.limits(), box),
        program_(gpu.load({embedded::cryoem_source(), embedded::cryoem_fatbin()})) {
    if (gpu.limits().group_threads < group_threads)
      throw unavailable("this device cannot run groups of {} threads", static_cast<int>(group_threads));
  }

  int threads() const override { return gpu_.threads(); }
  WorkSizes sizes() const override { return budget_.sizes; }
  Engine& for_volumes() override { return budget_.holds_volumes ? *this : *host_; }
  Gpu& gpu() override { return gpu_; }
  std::span<float> staging(std::size_t floats) override { return staging_.take(floats); }

  std::unique_ptr<Array> allocate(std::size_t floats) override {
    auto array = allocate_raw(floats);
    const auto count = static_cast<std::int64_t>(floats);
    launch("clear", groups_for(count, group_threads), 1, {buffer_of(*array), count});
    return array;
  }

  std::unique_ptr<Array> allocate_raw(std::size_t floats) override {
    constexpr std::size_t megabyte = 1'000'000;
    constexpr std::string_view way_out = "bin the images, give fewer references, or use --backend openmp";
    const std::size_t bytes = (held_floats_ + floats) * sizeof(float);
    if (floats * sizeof(float) > gpu_.limits().buffer_bytes) {
      throw unavailable("the work needs {} MB in one piece, and the GPU allows {} MB: {}",
                        floats * sizeof(float) / megabyte + 1, gpu_.limits().buffer_bytes / megabyte,
                        way_out);
    }
    if (bytes > gpu_.limits().memory_bytes) {
      throw unavailable("the work needs at least {} MB on the GPU, which has {} MB free: {}",
                        bytes / megabyte + 1, gpu_.limits().memory_bytes / megabyte, way_out);
    }
    return std::make_unique<GpuArray>(gpu_, floats, held_floats_);
  }

  void transform_axis(const AxisPass& whole, const Array& from, Array& to) override {
    AxisPass pass = whole;
    const bool mirrored = pass.forward && pass.to.count == 1 - 2 * pass.to.first;
    if (mirrored) pass.to = {0, 1 - pass.to.first};
    auto& matrix = matrices_[{pass.period, pass.forward, pass.from.first, pass.from.count, pass.to.first,
                              pass.to.count, pass.taper[0]}];
    if (!matrix) matrix = gpu_.upload(matrix_of(pass));
    const std::int64_t lines = std::int64_t{pass.outer} * pass.inner;
    launch("transform_axis",
           groups_for(lines, transform_lines) * groups_for(pass.to.count, transform_outputs), 1,
           {buffer_of(from), buffer_of(to), matrix.get(), lines, pass.inner, pass.from.count, pass.to.count,
            mirrored ? 1 : 0, pass.from.floats, pass.to.floats},
           pass.from.count);
  }

  void project(const Spectra& model, const Shots& shots, const Points& points, Array& values) override {
    send(shots, points);
    launch("project", shots.count(), 1,
           {buffer_of(*model.array), model.lattice.reach, buffer_of(*shots_), buffer_of(*planes_),
            buffer_of(*points_), points.count(), buffer_of(values)},
           points.count());
  }

  std::vector<Overlap> overlap(const Spectra& model, const Spectra& images, const Shots& shots,
                               const Points& points) override {
    const std::scoped_lock lock(overlapping_);
    send(shots, points);
    launch("overlap", static_cast<int>(shots.planes.size()), 1,
           {buffer_of(*model.array), model.lattice.reach, buffer_of(*images.array), images.lattice.reach,
            buffer_of(*shots_), buffer_of(*planes_), shots.planes_each(), buffer_of(*points_), points.count(),
            room_for<Overlap>(results_, shots.planes.size())},
           points.count());
    return results<Overlap>(shots.planes.size());
  }

  double back_project(const Spectra* model, const Spectra& images, const Shots& shots, const Points& points,
                      Spectra& sums) override {
    send(shots, points);
    launch("back_project", shots.count(), 1,
           {buffer_of(*(model != nullptr ? *model : images).array), model != nullptr ? 1 : 0,
            sums.lattice.reach, buffer_of(*images.array), images.lattice.reach, buffer_of(*shots_),
            buffer_of(*planes_), shots.planes_each(), buffer_of(*points_), points.count(),
            buffer_of(*sums.array), static_cast<std::int64_t>(sums.first_layer * sums.lattice.layer_points()),
            static_cast<std::int64_t>(sums.array->size() / sum_floats),
            room_for<float>(results_, shots.count())},
           std::int64_t{points.count()} * shots.planes_each());
    const std::vector<float> powers = results<float>(shots.count());
    return std::accumulate(powers.begin(), powers.end(), 0.0);
  }

  void multiply(const Multiplication& shape, const Array& left, const Array& right, Array& product) override {
    const auto stride = [](const Multiplication::Operand& operand) {
      return static_cast<int>(operand.stride / quad);
    };
    launch("multiply", groups_for(shape.rows, product_rows) * groups_for(shape.columns, product_columns),
           shape.batches,
           {shape.rows, shape.columns / quad, shape.depth,  //
            buffer_of(left), shape.left.start / quad, stride(shape.left), shape.left.batch_stride / quad,
            buffer_of(right), shape.right.start / quad, stride(shape.right), shape.right.batch_stride / quad,
            buffer_of(product), shape.product.start / quad, stride(shape.product),
            shape.product.batch_stride / quad},
           shape.depth);
  }

  void fold_rings(const RingShape& shape, int images, int padded_points, const Array& rings,
                  const Array& phases, Array& folded) override {
    launch("fold_rings", groups_for(shape.columns, group_threads), shape.quarter,
           {buffer_of(rings), padded_points, buffer_of(phases), shape.rings, shape.quarter, shape.shifts,
            shape.padded_shifts(), images, shape.columns, buffer_of(folded)});
  }

  std::vector<Peak> find_peaks(const RingShape& shape, int images, int references,
                               const Array& parts) override {
    GpuBuffer* columns = room_for<Peak>(column_peaks_, static_cast<std::size_t>(references) * shape.columns);
    launch("find_column_peaks", groups_for(shape.columns, group_threads), references,
           {buffer_of(parts), shape.quarter, references, shape.columns, columns});
    return find_image_peaks(shape, images, references, *column_peaks_);
  }

  std::vector<Peak> find_image_peaks(const RingShape& shape, int images, int references,
                                     const Array& column_peaks) override {
    const std::size_t count = static_cast<std::size_t>(references) * images;
    launch("find_image_peaks", groups_for(images, group_threads), references,
           {buffer_of(column_peaks), shape.quarter, shape.shifts, images, shape.columns,
            room_for<Peak>(results_, count)});
    return results<Peak>(count);
  }

 private:
  void launch(const std::string& name, int groups_x, int groups_y,
              std::initializer_list<GpuArgument> arguments, std::int64_t group_work = 1) {
    auto& kernel = kernels_[name];
    if (!kernel) kernel = program_->kernel(name);
    gpu_.launch(*kernel, {groups_x, groups_y, group_threads, static_cast<double>(group_work)}, arguments);
  }

  template <typename Value>
  GpuBuffer* room_for(std::unique_ptr<Array>& array, std::size_t count) {
    return buffer_of(reserve(*this, array, count * sizeof(Value) / sizeof(float)));
  }

  template <typename Value>
  std::vector<Value> results(std::size_t count) {
    std::vector<Value> values(count);
    buffer_of(*results_)->read(0, std::as_writable_bytes(std::span(values)));
    return values;
  }

  void send(const Shots& shots, const Points& points) {
    room_for<Shot>(shots_, shots.count())->write(0, std::as_bytes(std::span(shots.shots)));
    room_for<Plane>(planes_, shots.planes.size())->write(0, std::as_bytes(std::span(shots.planes)));
    std::vector<float> table;
    for (const auto* part : {&points.x, &points.y, &points.weight, &points.ice})
      table.insert(table.end(), part->begin(), part->end());
    if (table == sent_points_) return;
    reserve(*this, points_, table.size()).write(0, table);
    sent_points_ = std::move(table);
  }

  Gpu& gpu_;
  std::mutex overlapping_;
  GpuBudget budget_;
  HostFloats staging_{gpu_};
  std::size_t held_floats_ = 0;
  std::unique_ptr<Engine> host_ = make_cpu_engine(gpu_.threads());
  std::unique_ptr<GpuProgram> program_;
  std::map<std::string, std::unique_ptr<GpuKernel>> kernels_;
  std::map<std::tuple<int, bool, int, int, int, int, float>, std::unique_ptr<GpuBuffer>> matrices_;
  std::unique_ptr<Array> shots_;
  std::unique_ptr<Array> planes_;
  std::unique_ptr<Array> points_;
  std::vector<float> sent_points_;
  std::unique_ptr<Array> column_peaks_;
  std::unique_ptr<Array> results_;
};

}  // namespace

GpuBuffer* buffer_of(const Array& array) { return static_cast<const GpuArray&>(array).buffer.get(); }

std::unique_ptr<Engine> make_gpu_engine(Gpu& gpu, int box) {
  return std::make_unique<PortableGpuEngine>(gpu, box);
}

}  // namespace traygrid::cryoem
