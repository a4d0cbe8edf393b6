#pragma once

// Makes a smaller ONNX file of a model, and says what that costs. The C ABI explains each field.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/value.h"
#include "runtime/engine.h"

namespace rush::tools {

// The numbers are the C ABI's.
enum class QuantizeMode : uint8_t { kInt8, kDynamicInt8, kInt4, kFloat16 };

// It throws to stop the work.
using Progress = std::function<void(const char* stage, size_t done, size_t total)>;

struct QuantizeOptions {
  QuantizeMode mode = QuantizeMode::kInt8;
  ModelOptions running;
  std::vector<std::string> sample_names;  // one for each
  std::function<ValuePtr(size_t index)> read_sample;
  Progress progress = [](const char* /*stage*/, size_t /*done*/, size_t /*total*/) {};
  std::vector<std::string> keep;
  size_t keep_worst = 0;
  int64_t block_size = 32;
  bool reduce_range = false;
  bool external_data = false;
  bool skip_ranking = false;
};

struct LayerReport {
  std::string name;
  std::string operation;
  uint64_t weight_count = 0;
  std::optional<double> error;
  bool kept = false;
};

struct OutputReport {
  std::string name;
  double error = 0;
  double largest_error = 0;
  std::optional<double> same_top;
};

struct QuantizeReport {
  uint64_t original_bytes = 0;
  uint64_t quantized_bytes = 0;
  size_t measured_count = 0;
  uint64_t original_ns = 0;
  uint64_t quantized_ns = 0;
  std::vector<OutputReport> outputs;
  std::vector<LayerReport> layers;  // those that lose most come first
  std::vector<std::string> warnings;
};

// Its errors name the file that they are about.
QuantizeReport quantize_file(const std::string& source, const std::string& destination,
                             const QuantizeOptions& options);

}  // namespace rush::tools
