// The inner operations that a device supplies to the cryo-EM apps. Everything else is written once, on top.
//
// Images and maps meet in Fourier space: a projection's spectrum is a plane through the map's, read by
// trilinear interpolation. One thread at a time may use an engine, but for its searchers. It must outlive its
// arrays.
#pragma once

#include <limits>
#include <memory>
#include <span>

#include "kernels/apps/cryoem/engine/layout.hpp"
#include "kernels/devices/device.hpp"

namespace traygrid::cryoem {

// Floats in the device's memory.
class Array {
 public:
  virtual ~Array() = default;
  virtual std::size_t size() const = 0;
  virtual void write(std::size_t offset, std::span<const float> values) = 0;
  virtual void read(std::size_t offset, std::span<float> values) const = 0;
  // From any thread, beside operations that do not use this array.
  virtual void write_aside(std::size_t offset, std::span<const float> values) = 0;
};

struct Spectra {
  Lattice lattice;
  std::unique_ptr<Array> array;
  int first_layer = 0;  // Sums may be a slab: as many layers from this one on as the array holds.
};

// How to cut work so that it keeps a device busy.
struct WorkSizes {
  std::size_t chunk_floats = 0;  // Of the images that are on the device at once.
  std::size_t cache_floats = 0;  // Of those that it can keep; none if the host's memory serves as well.
  std::size_t batch_floats = 0;  // Each array in a search has so many,
  int batch_references = 0;      // and serves so many references.
  // So many threads may search at once, each with arrays of its own. They then share no work, and so never
  // wait for one whose core the machine's owner has taken.
  int searchers = 1;
  // These bound the references that stay on the device, the sums of classes, and a slab of a volume's sums.
  std::size_t reference_floats = std::numeric_limits<std::size_t>::max();
  std::size_t class_floats = 0;
  std::size_t slab_floats = 0;
  // Images that are added to a large volume go faster in chunks of up to so many floats, if that is more.
  std::size_t summed_floats = 0;
};

class Engine {
 public:
  virtual ~Engine() = default;

  virtual int threads() const = 0;
  virtual WorkSizes sizes() const = 0;
  // What transforms whole volumes: this engine, or the host's cores for a GPU that has no room for that.
  virtual Engine& for_volumes() { return *this; }

  // Filled with zeros.
  virtual std::unique_ptr<Array> allocate(std::size_t floats) = 0;
  // Filled with anything, and ready for `write_aside`.
  virtual std::unique_ptr<Array> allocate_raw(std::size_t floats) = 0;

  virtual void transform_axis(const AxisPass& pass, const Array& from, Array& to) = 0;

  // `values` becomes [shot][point] complex: the model as each shot would show it, times the point's weight.
  // A shot has one plane.
  virtual void project(const Spectra& model, const Shots& shots, const Points& points, Array& values) = 0;

  // The following two take whole frequencies as points, and the images' spectra without padding.

  // One for each plane. Several threads may call this at once.
  virtual std::vector<Overlap> overlap(const Spectra& model, const Spectra& images, const Shots& shots,
                                       const Points& points) = 0;

  // The adjoint of `project`. Adds each image, less the projection of `model` along its first plane if there
  // is a model, to `sums` along all its planes. Returns the weighted power of what it added.
  virtual double back_project(const Spectra* model, const Spectra& images, const Shots& shots,
                              const Points& points, Spectra& sums) = 0;

  virtual void multiply(const Multiplication& shape, const Array& left, const Array& right,
                        Array& product) = 0;

  // `rings` is [image][padded points] complex, the points being [j][ring][above, below the x axis], and
  // `phases` is [point][cosine, sine][padded shift]. `folded` becomes [class][j][ring][column]: the sum and
  // the difference of above and below, for the shifted real parts and then for the imaginary ones.
  virtual void fold_rings(const RingShape& shape, int images, int padded_points, const Array& rings,
                          const Array& phases, Array& folded) = 0;

  // `parts` is [class][j][reference][column]: the even cosine, even sine, odd cosine and odd sine part of a
  // correlation. Returns [reference][image].
  virtual std::vector<Peak> find_peaks(const RingShape& shape, int images, int references,
                                       const Array& parts) = 0;
};

// A GPU divides its memory for this box, and throws `unavailable` for an array beyond it.
std::unique_ptr<Engine> make_engine(Device& device, int box);

std::unique_ptr<Engine> make_cpu_engine(int threads);

// Makes `array` at least this large. What it held may be lost.
Array& reserve(Engine& engine, std::unique_ptr<Array>& array, std::size_t floats);

std::unique_ptr<Array> upload(Engine& engine, std::span<const float> values);
std::vector<float> download(const Array& array, std::size_t floats);

// Copies as much of `from` as fits into `to`, from `offset` on. They may be of different engines.
void copy(const Array& from, Array& to, std::size_t offset = 0);

}  // namespace traygrid::cryoem
