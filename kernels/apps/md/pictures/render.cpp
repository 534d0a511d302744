// `render`: a round of packs finds the room that the atoms take in all frames. The camera is aimed at that,
// and in a second round each pack draws its frames.
#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "kernels/apps/md/fields/atom_fields.hpp"
#include "kernels/apps/md/pictures/model.hpp"
#include "kernels/apps/md/pictures/tracing/picture.hpp"
#include "kernels/apps/md/shared/frames.hpp"
#include "kernels/apps/md/shared/periodic.hpp"
#include "kernels/kit/plugin.hpp"

namespace traygrid::md::pictures {
namespace {

constexpr std::size_t most_pictures = 50'000;
constexpr int least_side = 16;
constexpr int most_side = 8192;
constexpr double most_rays = 2e10;  // A picture is drawn by one pack, which must end.
constexpr double frames_bytes_at_once =
    5e8;  // A pack draws a frame for each of its threads, as far as they fit.
constexpr std::uint64_t read_bytes_an_atom = 60;

std::string picture_name(std::uint64_t frame) { return fmt::format("picture-{}.png", frame); }

// Gives nothing unless all between the commas are numbers.
std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& word : split_text(text, ',')) {
    const auto number = parse_decimal(trim(word));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

double rays_of(const View& view) {
  return 1.0 * view.columns * view.rows * view.samples * (2 + view.sky_rays);
}

View read_view(const Params& params) {
  const std::string size = text_param(params, "size");
  const std::vector<double> sides =
      numbers_in(replace_all(replace_all(lower_case(size), "×", ","), "x", ","));
  const auto is_side = [](double side) {
    return side >= least_side && side <= most_side && side == std::floor(side);
  };
  if (sides.empty() || sides.size() > 2 || !std::ranges::all_of(sides, is_side)) {
    throw bad_input("--size takes a width and a height from {} to {}, such as 1280x720, not '{}'", least_side,
                    most_side, excerpt(size))
        .in_field("params.size");
  }
  const std::string background = text_param(params, "background");
  const View view{.columns = static_cast<int>(sides.front()),
                  .rows = static_cast<int>(sides.back()),
                  .samples = static_cast<int>(find_param<double>(params, "samples").value()),
                  .sky_rays = static_cast<int>(find_param<double>(params, "occlusion-rays").value()),
                  .has_shadows = is_set(params, "no-shadows") ? 0 : 1,
                  .is_opaque = background == "transparent" ? 0 : 1,
                  .background = background == "black" ? 0.0F : 1.0F,
                  .has_triangles = text_param(params, "style") == "surface" ? 1 : 0};
  if (rays_of(view) > most_rays) {
    throw bad_input(
        "a picture would take {:.2g} rays, and the limit is {:.2g}: lower --size, --samples or "
        "--occlusion-rays",
        rays_of(view), most_rays)
        .in_field("params.samples");
  }
  return view;
}

Camera read_camera(const Params& params) {
  const std::string text = text_param(params, "rotate");
  const std::vector<double> degrees = numbers_in(text);
  if (degrees.size() != 3) {
    throw bad_input("--rotate takes three angles in degrees, such as 0,90,0, not '{}'", excerpt(text))
        .in_field("params.rotate");
  }
  Camera camera;
  camera.turn({degrees[0], degrees[1], degrees[2]});
  return camera;
}

// It has some frames of the run, and says how they are drawn.
struct Film {
  Run run;
  tg::Shared<Model> model;
  Shot shot;

  void for_each_batch_of_balls(tg::Pack& pack, const auto& use) const {
    const Model& loaded = pack.kept([&] { return pack.load(model); });
    const auto prepare = [&](const Frame& frame, std::vector<Position> positions) {
      return loaded.balls_in(std::move(positions), frame);
    };
    for_each_batch(pack, run, prepare, use);
  }
};

struct FindRoom {
  Film part;

  struct Result {
    Bounds bounds;
  };

  std::vector<FileExtent> reads() const { return extents_of(part.run); }

  Result compute(tg::Pack& pack) const {
    Bounds bounds;
    part.for_each_batch_of_balls(pack, [&](std::span<std::vector<Ball>> frames) {
      for (const std::vector<Ball>& balls : frames) bounds.join(part.shot.bounds_of(balls));
    });
    return {bounds};
  }
};

struct DrawFrames {
  Film part;
  std::uint64_t most_at_once = 1;

  std::vector<FileExtent> reads() const { return extents_of(part.run); }

  void compute(tg::Pack& pack) const {
    auto frame = part.run.frames.begin();
    part.for_each_batch_of_balls(pack, [&](std::span<const std::vector<Ball>> rest) {
      while (!rest.empty()) {
        const auto count =
            std::min<std::uint64_t>({rest.size(), most_at_once, static_cast<std::uint64_t>(pack.threads())});
        for (const auto& png : draw(pack, part.shot, rest.first(count)))
          pack.append(picture_name(frame++->place), png);
        rest = rest.subspan(count);
      }
    });
  }
};

struct PublishFrames {
  std::vector<std::uint64_t> frames;

  tg::Next next(tg::Plan& plan, const tg::Results<DrawFrames>& /*results*/) const {
    const std::size_t digits =
        std::max<std::size_t>(5, std::to_string(frames.back()).size());  // So the names sort.
    for (const std::uint64_t frame : frames)
      plan.add_output(fmt::format("frames/{:0{}}.png", frame, digits), picture_name(frame));
    plan.add_output("preview.png", picture_name(frames.front()));
    return plan.done();
  }
};

// Aims the shot at `bounds`. Gives about how many bytes it takes to draw one frame, and refuses what takes
// too many.
double aim(Shot& shot, const Params& params, std::span<const Ball> balls, const Bounds& bounds) {
  constexpr double bytes_a_pixel = 12;
  constexpr double spacing_pixels = 2;
  shot.camera.aim_at(bounds, find_param<double>(params, "zoom").value(), shot.view);
  const double bytes = bytes_a_pixel * shot.view.columns * shot.view.rows;
  if (shot.view.has_triangles == 0) return bytes + bytes_for(balls.size(), 0);
  const Vector& middle = shot.camera.middle;
  shot.smoothing = read_smoothing(params, balls, {minus(bounds.low, middle), minus(bounds.high, middle)});
  if (!params.contains("spacing")) coarsen(shot.smoothing, params, spacing_pixels * shot.view.pixel);
  const std::vector<Ball> seen = shot.camera.seen({balls.begin(), balls.end()});
  return bytes + bytes_for(balls.size(), static_cast<double>(bricks_around(seen, shot.smoothing).size()));
}

tg::Next plan_pictures(tg::Plan& plan, Film film, std::span<const Ball> balls, const Bounds& bounds) {
  constexpr double seconds_a_ray = 1e-8;
  constexpr double seconds_an_atom = 2e-7;
  constexpr double surfaces_slowness = 2;
  const double frame_bytes = aim(film.shot, plan.params(), balls, bounds);
  const View& view = film.shot.view;
  const auto frames = static_cast<double>(film.run.frames.size());
  const double at_once = std::clamp(std::floor(frames_bytes_at_once / frame_bytes), 1.0, frames);
  plan.need_memory(static_cast<std::uint64_t>(at_once * frame_bytes) +
                   batch_bytes(film.run, read_bytes_an_atom));
  plan.report("pixel_angstroms", view.pixel);

  const double seconds = (seconds_a_ray * rays_of(view) + seconds_an_atom * film.run.atoms) *
                         (view.has_triangles != 0 ? surfaces_slowness : 1);
  PublishFrames publish{std::vector<std::uint64_t>(film.run.frames.size())};
  std::ranges::transform(film.run.frames, publish.frames.begin(), &Frame::place);
  const auto draw_part = [&](Run part) {
    return DrawFrames{{std::move(part), film.model, film.shot}, static_cast<std::uint64_t>(at_once)};
  };
  return map_frames(plan, film.run, {.core_seconds = frames * seconds}, draw_part).then(publish);
}

struct AimCamera {
  Film film;

  tg::Next next(tg::Plan& plan, const tg::Results<FindRoom>& results) const {
    Bounds bounds;
    for (const auto& each : results.each(&FindRoom::Result::bounds)) bounds.join(plan.load(each));
    return plan_pictures(plan, film, plan.load(film.model).balls, bounds);
  }
};

struct RenderJob {
  RenderJob(const Params& params, const Files& inputs)
      : shot{read_camera(params), read_view(params)},
        system(fields::read_frames(params, inputs, "for a picture of each, add --trajectory")) {
    if (system.trajectory.frames.size() > most_pictures) {
      throw bad_input("a job draws up to {} frames, and not {}: take a part, as in --frames ::10",
                      most_pictures, system.trajectory.frames.size())
          .in_field("params.frames");
    }
    if (shot.view.has_triangles == 0 && params.contains("spacing"))
      throw bad_input("--spacing is that of a surface: add --style surface").in_field("params.spacing");
    model = read_model(params, inputs, system);
    if (shot.view.has_triangles != 0) shot.swelling = swelling_of(params, model.balls.size());
  }

  Shot shot;
  System system;
  Model model;
};

struct Render {
  static constexpr auto agree = pictures_agree;

  static tg::Description describe() {
    tg::Option trajectory = trajectory_option();
    trajectory.help = "frames of the same atoms, each of which gets a picture";
    const std::vector<tg::Option> own{
        trajectory,
        frames_option(),
        tg::choice("style", "spheres|surface", "how the atoms are drawn"),
        {.name = "size",
         .placeholder = "WxH",
         .help = "the picture's width and height, in pixels",
         .fallback = "1024x1024"},
        {.name = "rotate",
         .placeholder = "X,Y,Z",
         .help = "turns the atoms by so many degrees about the picture's x, y and z axes, in that order",
         .fallback = "0,0,0"},
        tg::number("zoom", "FACTOR", {0.01, 1000}, "at 1, the picture holds the atoms of all frames", 1),
        {.name = "fit",
         .placeholder = "SELECTION",
         .help = "holds these atoms still, by fitting each frame to the first"},
        tg::choice("background", "white|black|transparent", "what lies behind the atoms"),
        tg::integer("samples", {1, 256}, "rays from the eye for each pixel, which smooth edges and shadows",
                    12),
        tg::integer("occlusion-rays", {0, 64},
                    "rays toward the sky for each sample; 0 turns ambient occlusion off", 8),
        tg::flag("no-shadows", "let the lamp cast no shadows")};
    return {.name = "render",
            .summary = "Ray-trace a molecule, or each frame of a trajectory",
            .example =
                "traygrid run render protein.pdb --out picture\n"
                "traygrid run render md.gro --trajectory md.xtc --select protein --style surface --size "
                "1280x720 --out film",
            .options = model_options(own),
            .timeout_seconds = 7200};
  }

  static std::vector<std::string> check(const tg::Step& step) {
    RenderJob job(step.params(), step.inputs());
    aim(job.shot, step.params(), job.model.balls, job.shot.bounds_of(job.model.balls));
    return job.system.files;
  }

  static tg::Next begin(tg::Plan& plan) {
    constexpr double seconds_an_atom = 5e-8;
    const RenderJob job(plan.params(), plan.inputs());
    const Film film{job.system.trajectory, plan.share(job.model), job.shot};
    const auto frames = static_cast<double>(film.run.frames.size());
    plan.warn(job.system.warnings);
    warn_of_moving_selections(plan, job.system, {"select"});
    plan.report("atoms", job.model.atoms.size());
    plan.report("frames", frames);
    if (frames == 1) return plan_pictures(plan, film, job.model.balls, job.shot.bounds_of(job.model.balls));
    plan.need_memory(batch_bytes(film.run, read_bytes_an_atom));
    const auto find_room = [&](Run part) { return FindRoom{{std::move(part), film.model, film.shot}}; };
    return map_frames(plan, film.run, {.core_seconds = seconds_an_atom * frames * film.run.atoms}, find_room)
        .then(AimCamera{film});
  }
};

}  // namespace
}  // namespace traygrid::md::pictures

TRAYGRID_PLUGIN(traygrid::md::pictures::Render)
