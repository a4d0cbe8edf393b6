#include "arguments.h"

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>

#include "common/failure.h"
#include "common/files.h"
#include "common/text.h"
#include "option_values.h"
#include "results/output_file.h"
#include "rushlight/rushlight.h"

namespace rushlight::cli {
namespace {

constexpr int kMostThreads = 64;
constexpr int kLargestCount = 1'000'000;
constexpr int kLargestSeed = 2'000'000'000;

// Declares the commands and their flags, each of which fills in a part of the options.
class Parser {
 public:
  Parser() {
    app_.require_subcommand(0, 1);
    app_.footer("Each command explains itself: rushlight run --help");
    app_.set_version_flag("--version",
                          fmt::format("rushlight {} ({} build, {} kernels)", rush_version(),
                                      rush_build_type(), rush_instruction_set()),
                          "Print the version, the build type and the instruction set in use");

    add_command(Command::kRun, "run", "Run a model on pictures or arrays");
    add_inputs("");
    add_picture_flags();
    add_result_flags();

    add_command(Command::kInspect, "inspect", "Show inputs, outputs, operators, FLOPs and memory");
    add_size_flag();
    add_shape_flag();

    add_command(Command::kCheck, "check", "Find what is unsupported, differs or gives NaN");
    add_check_flags();

    add_command(Command::kBench, "bench", "Measure load time, latency and peak memory");
    add_timing_flags();

    add_command(Command::kProfile, "profile", "Time each step, and write a Chrome trace");
    add_timing_flags();
    add_trace_flags();
  }

  std::variant<Options, Answer> parse(int count, const char* const* arguments) {
    try {
      app_.parse(count, arguments);
    } catch (const CLI::CallForVersion& version) {
      return Answer{std::string(version.what()) + '\n'};
    } catch (const CLI::CallForHelp&) {
      return Answer{app_.help()};
    } catch (const CLI::ParseError& error) {
      if (app_.get_subcommands().empty()) fail_without_command(count > 1 ? arguments[1] : "");
      fail<UsageError>("{}. See `rushlight {} --help`.", printable(error.what()),
                       app_.get_subcommands().front()->get_name());
    }
    if (app_.get_subcommands().empty()) fail_without_command("");
    check_for_loose_numbers();
    if (normalization_) apply_normalization(*normalization_, options_.picture);
    return options_;
  }

 private:
  using Text = const std::string&;

  [[noreturn]] static void fail_without_command(std::string_view first) {
    fail<UsageError>(
        "{}. Begin with run, inspect, check, bench or profile, or see `rushlight --help`.",
        first.empty() ? "no command was given" : quote(first) + " is not a command");
  }

  // After `--mean 0.5 0.4 0.4`, the last two would be taken for files.
  void check_for_loose_numbers() const {
    for (Text input : options_.inputs) {
      if (parse_number(input) && !file_exists(input)) {
        fail<UsageError>(
            "{} is a number, not a file. Join a flag's numbers, as in --mean 0.5,0.4,0.4 or --size "
            "640x480.",
            printable(input));
      }
    }
  }

  CLI::Option* add(Text flag, Text value, Text help, const std::function<void(Text)>& take) {
    const auto take_each = [take](const CLI::results_t& texts) {
      for (Text text : texts) take(text);
      return true;
    };
    return command_->add_option(flag, take_each, help)->type_name(value)->group(group_);
  }

  void add_command(Command command, Text name, Text help) {
    command_ = app_.add_subcommand(name, help)->footer("");
    command_->callback([this, command] { options_.command = command; });
    group_ = "Options";
    add("MODEL", "", "The model's file", [this](Text text) { options_.model = text; })->required();
    command_->add_flag("--json", options_.json, "Print the result as JSON");
    add("-t,--threads", "N", "Threads per run (default: by the cores available)",
        [this](Text text) { options_.threads = parse_count("--threads", text, 0, kMostThreads); });
    add("--instruction-set", "NAME", "Force a set of kernels, such as portable",
        [this](Text text) { options_.instruction_set = text; });
    command_->add_flag("--plain", options_.plain, "No fusion and no Winograd: a slow reference");
    add("--value", "NAME", "Make this value of the graph an output, for the model's; once for each",
        [this](Text text) { options_.values.push_back(text); })
        ->take_all();
    add("--seed", "N", "Make random operators repeat",
        [this](Text text) { options_.seed = parse_count("--seed", text, 1, kLargestSeed); });
  }

  void add_inputs(Text otherwise) {
    add("INPUT", "", "A JPEG, PNG, .npy or .npz file, in order or as NAME=FILE" + otherwise,
        [this](Text text) { options_.inputs.push_back(text); })
        ->expected(0, -1)
        ->allow_extra_args();
  }

  void add_size_flag() {
    add("--size", "WxH", "The width and height, where the model leaves them free",
        [this](Text text) { options_.picture.size = parse_size(text); });
  }

  void add_shape_flag() {
    add("--shape", "[NAME=]DIMS", "An input's whole shape, such as 1,3,224,224; once for each",
        [this](Text text) { options_.shapes.push_back(parse_shape(text)); })
        ->take_all();
  }

  void add_picture_flags() {
    PictureOptions& picture = options_.picture;
    group_ = "Fitting a picture";
    add_size_flag();
    add("--crop", "SHARE", "Keep proportions and this share of the centre (default: stretch)",
        [&](Text text) { picture.crop = parse_crop(text); });
    add("--filter", "NAME", "bilinear (default) or bicubic",
        [&](Text text) { picture.filter = parse_filter(text); });
    CLI::Option* range = add("--input-range", "LOW..HIGH", "From black to white (default: 0..1)",
                             [&](Text text) { picture.range = parse_input_range(text); });
    CLI::Option* mean = add("--mean", "R,G,B", "Then subtract these",
                            [&](Text text) { picture.mean = parse_mean(text); });
    CLI::Option* deviation = add("--std", "R,G,B", "Then divide by these",
                                 [&](Text text) { picture.deviation = parse_deviation(text); });
    add("--normalize", "imagenet", "ImageNet's --mean and --std",
        [this](Text text) { normalization_ = text; })
        ->excludes(range)
        ->excludes(mean)
        ->excludes(deviation);
    command_->add_flag("--bgr", picture.bgr, "The model's pictures have blue first")->group(group_);
  }

  void add_result_flags() {
    group_ = "Results";
    add("-o,--output", "FILE", "Write a .png, .jpg, .npy or .npz file", [this](Text text) {
      output_format(text);
      options_.output = text;
    });
    add("--select", "OUTPUT", "Only this output, by name or by position from 0",
        [this](Text text) { options_.select = text; });
    add("--output-range", "RANGE", "LOW..HIGH, logits, minmax, classes or auto (default)",
        [this](Text text) { options_.output_range = parse_output_range(text); });
    add("--labels", "FILE", "Print the top classes by these names",
        [this](Text text) { options_.labels = text; });
    add("--top", "N", "How many classes to print (default: 5)",
        [this](Text text) { options_.top = parse_count("--top", text, 1, kLargestCount); });
  }

  void add_check_flags() {
    add_inputs(" (default: seeded numbers)");
    add("--expect", "FILE", "Compare the outputs with this .npy or .npz file",
        [this](Text text) { options_.expect = text; });
    add("--tolerance", "SHARE", "The error allowed, as a share of the values (default: 0.001)",
        [this](Text text) { options_.tolerance = parse_tolerance(text); });
    add_shape_flag();
    add_picture_flags();
  }

  void add_timing_flags() {
    add_inputs(" (default: seeded numbers)");
    add("-n,--runs", "N", "Timed runs (default: about two seconds' worth)",
        [this](Text text) { options_.runs = parse_count("--runs", text, 1, kLargestCount); });
    add("--warmup", "N", "Untimed runs after the first (default: a few)",
        [this](Text text) { options_.warmup = parse_count("--warmup", text, 0, kLargestCount); });
    add_shape_flag();
    add_picture_flags();
  }

  void add_trace_flags() {
    group_ = "Options";
    CLI::Option* trace = add("-o,--trace", "FILE", "The trace (default: MODEL.trace.json, here)",
                             [this](Text text) { options_.trace = text; });
    command_->add_flag("--no-trace", options_.no_trace, "Write no trace")->excludes(trace);
  }

  CLI::App app_{"Runs neural networks on this device.", "rushlight"};
  CLI::App* command_ = nullptr;  // the one being declared
  std::string group_;
  Options options_;
  std::optional<std::string> normalization_;
};

}  // namespace

std::variant<Options, Answer> parse_arguments(int count, const char* const* arguments) {
  return Parser().parse(count, arguments);
}

}  // namespace rushlight::cli
