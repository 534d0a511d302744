#include "kernels/formats/decoders.hpp"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

using Room = std::span<std::uint8_t>;

constexpr std::uint64_t most_bytes = std::uint64_t{1} << 31;

void require(bool is_sound) {
  if (!is_sound) throw bad_input("a compressed chunk is damaged");
}

Unpacked room_for(std::uint64_t size) {
  require(size <= most_bytes);
  return Unpacked(size);
}

class Reader {
 public:
  explicit Reader(Packed bytes) : rest_(bytes) {}

  bool is_done() const { return rest_.empty(); }
  Packed take(std::size_t count) {
    require(count <= rest_.size());
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }
  std::size_t byte() { return take(1)[0]; }
  std::uint64_t big_endian(int size) {
    std::uint64_t value = 0;
    for (const std::uint8_t next : take(size)) value = value << 8 | next;
    return value;
  }
  std::uint64_t little_endian(int size) {
    std::uint64_t value = 0;
    for (int place = 0; place < size; ++place) value |= byte() << (8 * place);
    return value;
  }
  // A length that has reached `most` goes on in further bytes, for as long as they are 255.
  std::size_t long_length(std::size_t length, std::size_t most) {
    for (std::size_t more = length == most ? 255 : 0; more == 255; length += more) more = byte();
    return length;
  }

 private:
  Packed rest_;
};

// The output of a codec that alternates new bytes with repeats of earlier ones.
class Writer {
 public:
  explicit Writer(Room room) : room_(room) {}

  void add(Packed bytes) { std::ranges::copy(bytes, claim(bytes.size())); }
  void repeat(std::size_t distance, std::size_t count) {
    require(distance > 0 && distance <= size_);
    std::uint8_t* const target = claim(count);
    const std::uint8_t* const source = target - distance;
    for (std::size_t i = 0; i < count; ++i) target[i] = source[i];  // The two may overlap.
  }
  void finish() const { require(size_ == room_.size()); }

 private:
  std::uint8_t* claim(std::size_t count) {
    require(count <= room_.size() - size_);
    return room_.data() + std::exchange(size_, size_ + count);
  }

  Room room_;
  std::size_t size_ = 0;
};

// LZF does not state its size, so a first reading only counts.
struct Counter {
  void add(Packed bytes) { size += bytes.size(); }
  void repeat(std::size_t /*distance*/, std::size_t count) { size += count; }

  std::uint64_t size = 0;
};

template <typename Output>
void read_lzf(Packed bytes, Output& output) {
  for (Reader input(bytes); !input.is_done();) {
    const std::size_t control = input.byte();
    if (control < 32) {
      output.add(input.take(control + 1));
      continue;
    }
    const std::size_t length = control >> 5 == 7 ? 7 + input.byte() : control >> 5;
    output.repeat(((control & 31) << 8) + input.byte() + 1, length + 2);
  }
}

void unpack_blosclz(Packed bytes, Room room) {
  constexpr std::size_t farthest_near = 8191;
  Reader input(bytes);
  Writer output(room);
  output.add(input.take((input.byte() & 31) + 1));
  while (!input.is_done()) {
    const std::size_t control = input.byte();
    if (control < 32) {
      output.add(input.take(control + 1));
      continue;
    }
    const std::size_t length = input.long_length(control >> 5, 7);
    std::size_t distance = ((control & 31) << 8) + input.byte();
    if (distance == farthest_near) distance += input.big_endian(2);
    output.repeat(distance + 1, length + 2);
  }
  output.finish();
}

void unpack_lz4(Packed bytes, Room room) {
  Reader input(bytes);
  Writer output(room);
  while (true) {
    const std::size_t token = input.byte();
    output.add(input.take(input.long_length(token >> 4, 15)));
    if (input.is_done()) return output.finish();
    const std::size_t distance = input.little_endian(2);
    output.repeat(distance, input.long_length(token & 15, 15) + 4);
  }
}

void unpack_zlib(Packed bytes, Room room) {
  auto size = static_cast<uLongf>(room.size());
  require(uncompress(room.data(), &size, bytes.data(), static_cast<uLong>(bytes.size())) == Z_OK &&
          size == room.size());
}

void unpack_zstandard(Packed bytes, Room room) {
  require(ZSTD_decompress(room.data(), room.size(), bytes.data(), bytes.size()) == room.size());
}

// `planes` has the first byte of every value, then the second, and so on.
void unshuffle_bytes(Packed planes, std::size_t value_bytes, Room room) {
  const std::size_t count = planes.size() / value_bytes;
  for (std::size_t byte = 0; byte < value_bytes; ++byte) {
    for (std::size_t value = 0; value < count; ++value)
      room[value * value_bytes + byte] = planes[byte * count + value];
  }
}

// `planes` has the first bit of every value, then the second, and so on. The values come in eights.
void unshuffle_bits(Packed planes, std::size_t value_bytes, Room room) {
  const std::size_t plane_bytes = planes.size() / value_bytes / 8;
  const auto swap_bits = [](std::uint64_t bits, int distance, std::uint64_t mask) {
    const std::uint64_t change = (bits ^ bits >> distance) & mask;
    return bits ^ change ^ change << distance;
  };
  for (std::size_t byte = 0; byte < value_bytes; ++byte) {
    for (std::size_t eight = 0; eight < plane_bytes; ++eight) {
      std::uint64_t bits = 0;
      for (std::size_t bit = 0; bit < 8; ++bit)
        bits |= std::uint64_t{planes[(8 * byte + bit) * plane_bytes + eight]} << (8 * bit);
      // These three swaps transpose a matrix of 8 x 8 bits.
      bits = swap_bits(bits, 7, 0x00AA00AA00AA00AA);
      bits = swap_bits(bits, 14, 0x0000CCCC0000CCCC);
      bits = swap_bits(bits, 28, 0x00000000F0F0F0F0);
      for (std::size_t value = 0; value < 8; ++value)
        room[(8 * eight + value) * value_bytes + byte] = static_cast<std::uint8_t>(bits >> (8 * value));
    }
  }
}

struct BloscHeader {
  static constexpr std::size_t byte_shuffle = 1;
  static constexpr std::size_t stored = 2;
  static constexpr std::size_t bit_shuffle = 4;
  static constexpr std::size_t unsplit = 16;

  std::size_t flags;  // The top three bits name the codec.
  std::size_t value_bytes;
  std::size_t total_bytes;
  std::size_t block_bytes;
};

void unpack_blosc_block(const BloscHeader& header, Reader input, Room room) {
  constexpr std::array<void (*)(Packed, Room), 8> codecs{unpack_blosclz, unpack_lz4, nullptr, unpack_zlib,
                                                         unpack_zstandard};
  const auto unpack = codecs.at(header.flags >> 5);
  if (unpack == nullptr) throw bad_input("Blosc's Snappy codec is not built in: save the data with another");
  const std::size_t values = room.size() / header.value_bytes;
  const bool is_split = (header.flags & BloscHeader::unsplit) == 0 && header.value_bytes <= 16 &&
                        values >= 128 && room.size() == header.block_bytes;
  const std::size_t part_bytes = is_split ? values : room.size();
  for (std::size_t start = 0; start + part_bytes <= room.size(); start += part_bytes) {
    const Packed part = input.take(input.little_endian(4));
    if (part.size() == part_bytes) {
      std::ranges::copy(part, &room[start]);
    } else {
      unpack(part, room.subspan(start, part_bytes));
    }
  }
  const Packed planes = room.first(values * header.value_bytes);
  if ((header.flags & BloscHeader::byte_shuffle) != 0) {
    unshuffle_bytes(Unpacked(planes.begin(), planes.end()), header.value_bytes, room);
  } else if ((header.flags & BloscHeader::bit_shuffle) != 0 && values % 8 == 0) {
    unshuffle_bits(Unpacked(planes.begin(), planes.end()), header.value_bytes, room);
  }
}

// Calls `fill` for each block of `room`; the last may be shorter.
template <typename Fill>
void for_blocks(Room room, std::size_t block_bytes, Fill fill) {
  require(block_bytes > 0);
  for (std::size_t start = 0; start < room.size(); start += block_bytes)
    fill(room.subspan(start, std::min(block_bytes, room.size() - start)));
}

}  // namespace

Unpacked decode_lzf(Packed bytes) {
  Counter counter;
  read_lzf(bytes, counter);
  Unpacked result = room_for(counter.size);
  Writer output(result);
  read_lzf(bytes, output);
  return result;
}

Unpacked decode_zstandard(Packed bytes) {
  Unpacked result = room_for(ZSTD_getFrameContentSize(bytes.data(), bytes.size()));
  unpack_zstandard(bytes, result);
  return result;
}

Unpacked decode_lz4(Packed bytes) {
  Reader input(bytes);
  Unpacked result = room_for(input.big_endian(8));
  for_blocks(result, input.big_endian(4), [&](Room block) {
    const Packed packed = input.take(input.big_endian(4));
    if (packed.size() != block.size()) return unpack_lz4(packed, block);
    std::ranges::copy(packed, block.begin());
  });
  return result;
}

Unpacked decode_blosc(Packed bytes) {
  Reader input(bytes);
  input.take(2);  // Versions.
  const BloscHeader header{input.byte(), input.byte(), input.little_endian(4), input.little_endian(4)};
  input.take(4);  // The compressed size.
  require(header.value_bytes > 0);
  Unpacked result = room_for(header.total_bytes);
  if ((header.flags & BloscHeader::stored) != 0) {
    std::ranges::copy(input.take(result.size()), result.begin());
    return result;
  }
  for_blocks(result, header.block_bytes, [&](Room block) {
    Reader from_block(bytes);
    from_block.take(input.little_endian(4));
    unpack_blosc_block(header, from_block, block);
  });
  return result;
}

Unpacked decode_bitshuffle(Packed bytes, Bitshuffle layout) {
  using enum Bitshuffle::Codec;
  require(layout.value_bytes > 0 &&
          (layout.codec == none || layout.codec == lz4 || layout.codec == zstandard));
  Reader input(bytes);
  Unpacked result = room_for(layout.codec == none ? bytes.size() : input.big_endian(8));
  const std::size_t eight_bytes = 8 * layout.value_bytes;
  std::size_t block_bytes =
      layout.codec == none ? layout.block_values * layout.value_bytes : input.big_endian(4);
  if (block_bytes == 0) block_bytes = std::max<std::size_t>(8192 / eight_bytes, 16) * eight_bytes;
  require(block_bytes % eight_bytes == 0);
  // The values after the last whole eight are stored as they are.
  const Room tail = Room(result).last(result.size() % eight_bytes);
  Unpacked planes;
  for_blocks(Room(result).first(result.size() - tail.size()), block_bytes, [&](Room block) {
    if (layout.codec == none) return unshuffle_bits(input.take(block.size()), layout.value_bytes, block);
    planes.resize(block.size());
    (layout.codec == lz4 ? unpack_lz4 : unpack_zstandard)(input.take(input.big_endian(4)), planes);
    unshuffle_bits(planes, layout.value_bytes, block);
  });
  std::ranges::copy(input.take(tail.size()), tail.begin());
  return result;
}

}  // namespace traygrid
