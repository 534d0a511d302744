// The arithmetic of a Matcher: from the rings of images to the peaks of their correlations with references.
//
// A shift multiplies the rings by phases, and a turn slides them along, so all angles of one pair come from
// products of the rings' harmonics. A ring's real part has only even harmonics and its imaginary part only
// odd ones; folding it about the x axis parts cosines from sines. That leaves four classes of a quarter of
// the angles each, and three real matrix products:
//
//   harmonics   = basis · folded rings              for each class
//   products    = references · harmonics            for each harmonic, summed over the rings
//   correlation = basisᵀ · products                 for each class
#pragma once

#include "kernels/apps/cryoem/search/rings.hpp"

namespace traygrid::cryoem {

// `fast` lets tensor cores work in half precision, which moves a peak's height by less than a thousandth.
enum class Precision { fast, full };

// The weighted Fourier coefficients of the rings of a group of references.
struct Coefficients {
  int references = 0;
  std::vector<float> values;  // [parity][harmonic / 2][ring][reference][cosine, sine]
  std::size_t rings = 0;

  // With the image's cosine and sine sums a and b, and the reference's coefficients α and β, a harmonic adds
  // (α a + β b) cos mψ + (β a - α b) sin mψ to the correlation. This is the factor that takes a or b to the
  // first or the second bracket.
  float factor(std::size_t harmonic, std::size_t ring, int reference, bool from_sine, bool to_sine) const {
    const float* own = &values[((harmonic * rings + ring) * references + reference) * 2];
    if (from_sine != to_sine) return own[1];
    return from_sine ? -own[0] : own[0];
  }
};

// Each of the engine's searchers may use it at the same time.
class Correlator {
 public:
  virtual ~Correlator() = default;

  // How many of its values fit into a float.
  virtual int values_in_float() const { return 1; }

  // A group of references, as `find_peaks` wants it on the device.
  virtual std::vector<float> pack(const Coefficients& group) const = 0;

  // `samples` are the images' spectra at `image_ring_points`. A GPU is still at work when this returns.
  virtual void take_harmonics(const Array& samples, int images, int searcher) = 0;

  // For the images that this searcher took last. Returns [reference][image].
  virtual std::vector<Peak> find_peaks(const Array& packed, int references, int searcher) = 0;
};

std::unique_ptr<Correlator> make_portable_correlator(Engine& engine, const SearchGrid& grid, int box);

// Null if the device has no tensor cores, or the grid has more than 384 angles.
std::unique_ptr<Correlator> make_tensor_correlator(Engine& engine, const SearchGrid& grid, int box);

}  // namespace traygrid::cryoem
