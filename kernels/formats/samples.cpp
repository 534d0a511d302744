#include "kernels/formats/samples.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>
#include <limits>
#include <vector>

namespace traygrid {
namespace {

// IEEE 754 binary16: a sign, 5 bits of exponent, 10 of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    using Limits = std::numeric_limits<float>;
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    const float sign = (bits >> 15) != 0 ? -1 : 1;
    if (exponent == 31) return fraction == 0 ? sign * Limits::infinity() : Limits::quiet_NaN();
    if (exponent == 0) return sign * static_cast<float>(fraction) * 0x1p-24F;
    return sign * std::bit_cast<float>((exponent - 15 + 127) << 23 | fraction << 13);
  }
};

template <typename Stored>
void decode_as(SampleType type, const std::byte* stored, std::span<float> values) {
  // Blocks of a fixed length, which the compiler turns into vector instructions.
  constexpr std::size_t block = 16;
  for (; !type.big_endian && values.size() >= block;
       values = values.subspan(block), stored += block * sizeof(Stored)) {
    std::array<Stored, block> samples;
    std::memcpy(samples.data(), stored, sizeof samples);
    std::ranges::transform(samples, values.begin(), [](Stored sample) { return static_cast<float>(sample); });
  }
  for (float& value : values) {
    std::array<std::byte, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), stored, bytes.size());
    if (type.big_endian) std::ranges::reverse(bytes);
    value = static_cast<float>(std::bit_cast<Stored>(bytes));
    stored += bytes.size();
  }
}

// By kind, then by size.
constexpr decltype(&decode_as<float>) decoders[3][4] = {
    {decode_as<std::uint8_t>, decode_as<std::uint16_t>, decode_as<std::uint32_t>, decode_as<std::uint64_t>},
    {decode_as<std::int8_t>, decode_as<std::int16_t>, decode_as<std::int32_t>, decode_as<std::int64_t>},
    {nullptr, decode_as<Half>, decode_as<float>, decode_as<double>}};

}  // namespace

void decode_samples(SampleType type, std::span<const std::byte> stored, std::span<float> values) {
  assert(stored.size() >= values.size() * type.bytes);
  decoders[static_cast<int>(type.kind)][std::countr_zero(type.bytes)](type, stored.data(), values);
}

void read_samples(SampleType type, const Source& source, std::uint64_t offset, std::span<float> values) {
  if (type.kind == SampleType::Kind::real && type.bytes == sizeof(float) && !type.big_endian)
    return source.read(offset, std::as_writable_bytes(values));
  constexpr std::size_t most_bytes = 1 << 20;  // Each read may have to open a blob.
  std::vector<std::byte> buffer(std::min(most_bytes, values.size() * type.bytes));
  while (!values.empty()) {
    const std::size_t count = std::min(values.size(), buffer.size() / type.bytes);
    source.read(offset, std::span(buffer).first(count * type.bytes));
    decode_samples(type, buffer, values.first(count));
    offset += count * type.bytes;
    values = values.subspan(count);
  }
}

}  // namespace traygrid
