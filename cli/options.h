#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "picture/picture.h"
#include "picture/resize.h"

// What the command line asks for. docs/command.md explains each field under its flag.
namespace rushlight::cli {

enum class Command : uint8_t { kRun, kInspect, kCheck, kBench, kProfile };

// How a picture becomes an input.
struct PictureOptions {
  std::optional<Size> size;
  std::optional<double> crop;
  Filter filter = Filter::kBilinear;
  std::optional<Range> range;
  // Each is empty, or has one number for all colours or one for each, in the model's order.
  std::vector<double> mean;
  std::vector<double> deviation;
  bool bgr = false;

  bool changes_values() const { return range || !mean.empty() || !deviation.empty(); }
};

// How an output's values become brightness or colour.
struct OutputRange {
  enum Kind : uint8_t { kAutomatic, kFixed, kMinMax, kLogits, kClasses };
  Kind kind = kAutomatic;
  Range fixed{};
};

struct NamedShape {
  std::string name;  // empty for the next input that lacks a value
  std::vector<int64_t> shape;
};

struct Options {
  Command command = Command::kRun;
  bool json = false;

  std::string model;
  int32_t threads = 0;
  bool plain = false;
  std::string instruction_set;
  std::vector<std::string> values;
  uint64_t seed = 0;

  std::vector<std::string> inputs;  // FILE or NAME=FILE
  std::vector<NamedShape> shapes;
  PictureOptions picture;

  // run
  std::optional<std::string> output;
  std::optional<std::string> select;
  OutputRange output_range;
  std::optional<std::string> labels;
  std::optional<int> top;

  // check
  std::optional<std::string> expect;
  double tolerance = 0;

  // bench and profile
  std::optional<int> runs;
  std::optional<int> warmup;
  std::optional<std::string> trace;
  bool no_trace = false;
};

}  // namespace rushlight::cli
