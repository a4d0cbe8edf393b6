#include "results/render.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "common/failure.h"

namespace rushlight::cli {
namespace {

std::string range_name(const vision::Rendering& made) {
  if (made.range == RUSH_RANGE_FIXED) return fmt::format("{}..{}", made.black, made.white);
  return made.range == RUSH_RANGE_LOGITS    ? "logits"
         : made.range == RUSH_RANGE_CLASSES ? "classes"
                                            : "minmax";
}

std::string how_shown(const vision::Rendering& made) {
  if (made.range == RUSH_RANGE_LOGITS) return "shown as logits, through a sigmoid";
  if (made.range == RUSH_RANGE_MIN_MAX) return "stretched from black to white (minmax)";
  if (made.range == RUSH_RANGE_FIXED) return "shown as " + range_name(made);
  return fmt::format(
      "shown as classes, a colour for {} ({} present; 0 is black)",
      made.channels == 1 ? "each number" : fmt::format("the highest of {} scores", made.channels),
      made.class_count);
}

std::optional<std::string> explain_flaw(const vision::Rendering& made) {
  switch (made.flaw) {
    case RUSH_FLAW_NONE:
      break;
    case RUSH_FLAW_ONE_VALUE:
      return fmt::format(
          "every value is {:.4g}, so the picture is one shade. Check the input and its "
          "normalisation.",
          made.min);
    case RUSH_FLAW_ONE_CLASS:
      return fmt::format("every pixel is of class {}, so the picture is one colour.",
                         made.lowest_class);
    case RUSH_FLAW_STRETCHED:
      return fmt::format(
          "as {0} the picture would be all but black, so it was stretched. If black is right, as "
          "for an empty mask, give --output-range {0}.",
          made.dark_white > made.dark_black
              ? fmt::format("{}..{}", made.dark_black, made.dark_white)
              : "logits");
    case RUSH_FLAW_DARK:
    case RUSH_FLAW_FLAT:
      return fmt::format(
          "as {} the picture is all but {}. Give --output-range minmax to stretch it.",
          range_name(made), made.flaw == RUSH_FLAW_DARK ? "black" : "flat");
    case RUSH_FLAW_MOSTLY_BLACK:
    case RUSH_FLAW_MOSTLY_WHITE:
      return fmt::format(
          "as {} the picture is {} but for a few pixels. If they are outliers, give "
          "--output-range LOW..HIGH.",
          range_name(made), made.flaw == RUSH_FLAW_MOSTLY_BLACK ? "black" : "white");
    case RUSH_FLAW_HIDDEN:
      return "the fourth channel, taken as alpha, hides the picture. If the channels are scores, "
             "give --output-range classes.";
  }
  return std::nullopt;
}

}  // namespace

bool is_picture_shaped(Dims shape) {
  const Dims last = shape.last(std::min<size_t>(shape.size(), 3));
  return std::ranges::count(shape, 0) == 0 && last.size() >= 2 &&
         std::ssize(last) - std::ranges::count(last, 1) >= 2;
}

Rendering render_output(const Value& tensor, const vision::RenderOptions& options) {
  vision::Rendering made;
  try {
    made = vision::render(tensor, options);
  } catch (const Error& error) {
    fail("{} A .npy file takes the output as it is{}.", error.what(),
         options.range != RUSH_RANGE_AUTOMATIC ? ", with no --output-range" : "");
  }
  Rendering result{made.pixels,
                   range_name(made),
                   fmt::format("values {:.4g}..{:.4g}, {}", made.min, made.max, how_shown(made)),
                   {}};
  if (const auto flaw = explain_flaw(made)) result.warnings.push_back(*flaw);
  if (made.picture_count > 1) {
    result.warnings.push_back(fmt::format(
        "the output holds {} pictures, and only the first is written. A .npy file takes all.",
        made.picture_count));
  }
  return result;
}

}  // namespace rushlight::cli
