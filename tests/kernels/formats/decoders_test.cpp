#include "kernels/formats/decoders.hpp"

#include <string>

#include "tests/common/base/refusal.hpp"

namespace traygrid {
namespace {

template <Bitshuffle::Codec Codec>
Unpacked bitshuffled(Packed bytes) {
  return decode_bitshuffle(bytes, {.value_bytes = 2, .codec = Codec});
}

struct Chunk {
  Unpacked (*decode)(Packed);
  std::string hex;
};

// h5py and hdf5plugin wrote these. Those of Blosc use BloscLZ, LZ4, zlib and Zstandard.
const std::vector<Chunk> chunks{
    {decode_lzf, "0ee803e903ea03eb03ec03ed03ee03e8e0ff0de1700904f003f203f4207d00ea219100eee0b20d01f403"},
    {decode_lz4,
     "000000000000025a0000019000000019efe803e903ea03eb03ec03ed03ee030e00ff6b5003ea03eb0300000018ef"
     "f003f203f403e803ea03ec03ee030e00a45003f203f403"},
    {decode_zstandard,
     "28b52ffd605a012d0100d8e803e903ea03eb03ec03ed03ee03f003f203f403e803ea03ec03ee02003a407d7fa14e"
     "25"},
    {decode_blosc,
     "020101025a0200005a02000044000000140000001b00000026e8e9eaebecedeee0b70607ebf0f2f4e8eaeceee052"
     "0602f0f2f40d0000002303030303e0ff1e0302030303"},
    {decode_blosc,
     "020121025a0200005a02000044000000140000001c0000007fe8e9eaebecedee0700ae7ff0f2f4e8eaecee070046"
     "50eceef0f2f40c0000001f030100ff15500303030303"},
    {decode_blosc,
     "020160025a0200005a02000060000000140000001c00000078da7bc1fc92f915f36be637cc6f99df31bf18e5e1e3"
     "0100cd4a8c5a2800000078da637ec3fc96f91df30be697ccaf985f33d382f781f913f31720ef1550fcdd90e60100"
     "c5e28cb3"},
    {decode_blosc,
     "020194025a0200005a02000046000000140000002e00000028b52ffd605a01250100b201060de0e97b9bbdf7960b"
     "000000a189b4dcf96dd7f42cc71d6602003a407d7fa14e25"},
    {bitshuffled<Bitshuffle::Codec::lz4>,
     "000000000000025a00002000000000557e2a954aa552a9540700170001007e4c2693c96432990700083a007e7038"
     "1c0e87c3e10700083a001fff01000571783c1e8fc7e3f10700077a000a0200085f000f4900050f02008e0ad3000f"
     "0200b8500000000000ec03ee03f003f203f403"},
    {bitshuffled<Bitshuffle::Codec::zstandard>,
     "000000000000025a000020000000005228b52ffd605001450200f02a954aa552a954004c2693c964329970381c0e"
     "87c3e1ff783c1e8fc7e3f11000cb9c02ac4100b1930200410905c4c00120d8430195cb70e0012ea878d6150754bc"
     "e18c2baf1801ec03ee03f003f203f403"},
};

TEST_CASE("chunks that the usual filters wrote are decoded, and refused if they are cut short") {
  Unpacked expected;
  for (int i = 0; i < 301; ++i) {
    const int value = 1000 + i % 7 * (1 + i / 200);
    expected.insert(expected.end(),
                    {static_cast<std::uint8_t>(value), static_cast<std::uint8_t>(value >> 8)});
  }
  for (const Chunk& chunk : chunks) {
    CAPTURE(chunk.hex);
    Unpacked bytes;
    for (std::size_t i = 0; i < chunk.hex.size(); i += 2)
      bytes.push_back(static_cast<std::uint8_t>(std::stoi(chunk.hex.substr(i, 2), nullptr, 16)));
    CHECK((chunk.decode(bytes) == expected));
    bytes.pop_back();
    CHECK_REFUSED(chunk.decode(bytes), "damaged");
  }
}

}  // namespace
}  // namespace traygrid
