#include "kernels/apps/md/pictures/glb.hpp"

#include "common/base/error.hpp"

namespace traygrid::md::pictures {
namespace {

static_assert(sizeof(Vertex) == 28 && offsetof(Vertex, normal) == 12 && offsetof(Vertex, colour) == 24);

// The types 5126, 5121 and 5125 are float, byte and 32-bit integer, and the targets are vertices and indices.
// There is no material, because with one some readers do not take the colours for the vertices'.
constexpr std::string_view description = R"({{"asset":{{"version":"2.0","generator":"Traygrid"}},
"scene":0,"scenes":[{{"nodes":[0]}}],"nodes":[{{"mesh":0,"name":"surface"}}],
"meshes":[{{"name":"surface","primitives":[{{"attributes":{{"POSITION":0,"NORMAL":1,"COLOR_0":2}},"indices":3,"mode":4}}]}}],
"accessors":[
{{"bufferView":0,"byteOffset":0,"componentType":5126,"type":"VEC3","count":{0},"min":[{5},{6},{7}],"max":[{8},{9},{10}]}},
{{"bufferView":0,"byteOffset":12,"componentType":5126,"type":"VEC3","count":{0}}},
{{"bufferView":0,"byteOffset":24,"componentType":5121,"normalized":true,"type":"VEC4","count":{0}}},
{{"bufferView":1,"componentType":5125,"type":"SCALAR","count":{1}}}],
"bufferViews":[
{{"buffer":0,"byteOffset":0,"byteLength":{2},"byteStride":28,"target":34962}},
{{"buffer":0,"byteOffset":{2},"byteLength":{3},"target":34963}}],
"buffers":[{{"byteLength":{4}}}]}})";

std::string word(std::uint64_t number) {
  const auto value = static_cast<std::uint32_t>(number);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

std::string glb_header(const Measures& mesh) {
  constexpr std::uint64_t bytes_of_headings = 28;
  const std::uint64_t vertex_bytes = mesh.vertices * sizeof(Vertex);
  const std::uint64_t corner_bytes = 3 * mesh.triangles * sizeof(std::uint32_t);
  const std::uint64_t data_bytes = vertex_bytes + corner_bytes;
  const auto& [low, high] = mesh.bounds;
  std::string json = fmt::format(description, mesh.vertices, 3 * mesh.triangles, vertex_bytes, corner_bytes,
                                 data_bytes, low[0], low[1], low[2], high[0], high[1], high[2]);
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const std::uint64_t file_bytes = bytes_of_headings + json.size() + data_bytes;
  if (file_bytes > UINT32_MAX) {
    throw bad_input(
        "the surface has {} triangles, which is more than a GLB file's 4 GB can hold: give a larger "
        "--spacing",
        mesh.triangles);
  }
  return "glTF" + word(2) + word(file_bytes) + word(json.size()) + "JSON" + json + word(data_bytes) + "BIN" +
         '\0';
}

}  // namespace traygrid::md::pictures
