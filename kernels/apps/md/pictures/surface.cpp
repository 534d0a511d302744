// `surface`: a round of packs, each of which meshes a span of the grid's bricks, and then a pack for the
// preview.
#include "common/base/error.hpp"
#include "kernels/apps/md/fields/atom_fields.hpp"
#include "kernels/apps/md/pictures/glb.hpp"
#include "kernels/apps/md/pictures/model.hpp"
#include "kernels/apps/md/pictures/tracing/picture.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::pictures {
namespace {

using SharedBalls = tg::Shared<std::vector<Ball>>;

constexpr View preview_view{.columns = 400,
                            .rows = 400,
                            .samples = 4,
                            .sky_rays = 3,
                            .has_shadows = 0,
                            .is_opaque = 1,
                            .background = 1,
                            .has_triangles = 1};
constexpr double preview_spacing_pixels = 5;

struct MeshBricks {
  SharedBalls balls;
  Smoothing smoothing;
  tg::Span bricks;

  using Result = Mesh;

  static std::vector<FileExtent> reads() { return {}; }

  Mesh compute(tg::Pack& pack) const {
    return mesh_of(pack, pack.kept([&] { return Density(pack.load(balls), smoothing); }), bricks);
  }
};

struct DrawPreview {
  SharedBalls balls;
  Shot shot;

  static std::vector<FileExtent> reads() { return {}; }

  void compute(tg::Pack& pack) const {
    pack.append("preview.png", draw(pack, shot, std::array{pack.load(balls)})[0]);
  }
};

struct PublishPreview {
  static tg::Next next(tg::Plan& plan, const tg::Results<DrawPreview>& /*results*/) {
    plan.add_output("preview.png", std::string("preview.png"));
    return plan.done();
  }
};

struct JoinMeshes {
  DrawPreview preview;
  std::uint64_t preview_bytes = 0;  // Its pack needs so much memory.

  tg::Next next(tg::Plan& plan, const tg::Results<MeshBricks>& results) const {
    const Measures all = plan.sum(results.each(&Mesh::measures));
    if (all.triangles == 0)
      throw bad_input("no point of the grid lies inside an atom: give a smaller --spacing");
    plan.write_output("surface.glb", glb_header(all));
    for (const auto& vertices : results.each(&Mesh::vertices)) plan.add_output("surface.glb", vertices);
    std::uint64_t earlier_vertices = 0;
    for (std::uint64_t pack = 0; pack < results.packs; ++pack) {
      std::vector<std::uint32_t> corners = plan.load(results.at(pack, &Mesh::corners));
      for (std::uint32_t& corner : corners) corner += earlier_vertices;
      plan.write_output("surface.glb", corners);
      earlier_vertices += plan.load(results.at(pack, &Mesh::measures)).vertices;
    }
    plan.report("area", all.area);
    plan.report("volume", all.volume);
    plan.report("vertices", all.vertices);
    plan.report("triangles", all.triangles);
    if (plan.option<bool>("no-preview")) return plan.done();
    plan.need_memory(preview_bytes);
    return plan.map(std::vector{preview}).then(PublishPreview());
  }
};

struct SurfaceJob {
  SurfaceJob(const Params& params, const Files& inputs)
      : system(fields::read_frames(params, inputs, "for another, add --frames N --trajectory")) {
    if (system.trajectory.frames.size() > 1) {
      throw bad_input("a surface is that of one frame, and not of {}: choose it as in --frames 0",
                      system.trajectory.frames.size())
          .in_field("params.frames");
    }
    balls = read_model(params, inputs, system).balls;
    preview.swelling = swelling_of(params, balls.size());
    const Bounds bounds = preview.bounds_of(balls);
    preview.smoothing = smoothing = read_smoothing(params, balls, bounds);
    preview.camera.aim_at(bounds, 1, preview.view);
    coarsen(preview.smoothing, params, preview_spacing_pixels * preview.view.pixel);
    bricks = std::ssize(bricks_around(balls, smoothing));
  }

  // Each pack also meshes about one layer of the bricks that follow its own, so it should have several.
  tg::Cost cost() const {
    constexpr double seconds_a_brick = 2e-5;
    constexpr double seconds_an_atom = 1e-7;
    constexpr std::int64_t usual_most_bricks = 16'000;
    const auto least = static_cast<std::int64_t>(3 * std::pow(bricks, 2.0 / 3));
    return {.core_seconds = seconds_a_brick * static_cast<double>(bricks),
            .seconds_each = seconds_an_atom * static_cast<double>(balls.size()),
            .shared_bytes = sizeof(Ball) * balls.size(),
            .least_items = least,
            .most_items = std::max(least, usual_most_bricks)};
  }

  std::uint64_t memory_for(double some_bricks) const {
    return static_cast<std::uint64_t>(bytes_for(balls.size(), some_bricks));
  }

  System system;
  std::vector<Ball> balls;
  Smoothing smoothing;
  std::int64_t bricks = 0;
  Shot preview{.view = preview_view};
};

struct Surface {
  static constexpr auto agree = pictures_agree;

  static tg::Description describe() {
    tg::Option trajectory = trajectory_option();
    trajectory.help = "a trajectory of the same atoms, of which --frames chooses one frame";
    tg::Option frames = frames_option();
    frames.placeholder = "N";
    frames.help = "which frame, counting from 0";
    return {.name = "surface",
            .summary = "Make the Gaussian surface of a molecule, as a coloured mesh",
            .example =
                "traygrid run surface protein.pdb --out mesh\n"
                "traygrid run surface box.gro --select protein --color residue --out mesh",
            .options = model_options(
                {trajectory, frames,
                 tg::flag("no-preview", "draw no preview, which takes longer than a small mesh")})};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    return SurfaceJob(step.params(), step.inputs()).system.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    const SurfaceJob job(plan.params(), plan.inputs());
    plan.warn(job.system.warnings);
    plan.report("atoms", job.balls.size());
    plan.report("spacing", job.smoothing.spacing);
    const tg::Cost cost = job.cost();
    plan.need_memory(job.memory_for(static_cast<double>(std::min(job.bricks, cost.most_items))));
    const double previews_share = std::pow(job.smoothing.spacing / job.preview.smoothing.spacing, 2);
    const SharedBalls balls = plan.share(job.balls);
    return plan
        .map(job.bricks, cost,
             [&](tg::Span bricks) {
               return MeshBricks{balls, job.smoothing, bricks};
             })
        .then(JoinMeshes{{balls, job.preview},
                         job.memory_for(previews_share * static_cast<double>(job.bricks))});
  }
};

}  // namespace
}  // namespace traygrid::md::pictures

TRAYGRID_PLUGIN(traygrid::md::pictures::Surface)
