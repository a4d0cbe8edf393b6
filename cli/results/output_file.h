#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/tensors.h"
#include "results/render.h"
#include "rushlight/rushlight.hpp"

// The file that -o names.
namespace rushlight::cli {

enum class OutputFormat : uint8_t { kNpy, kNpz, kPng, kJpeg, kWav };

// Told by the extension.
OutputFormat output_format(const std::string& path);

// Which of `outputs` such a file takes: .npz all, .npy the first, a picture or a sound the first
// that is one.
std::vector<size_t> outputs_to_write(OutputFormat format, std::span<const Signature> outputs);

struct WrittenFile {
  std::string path;
  std::vector<std::string> outputs;
  std::optional<std::string> range;  // of a picture
  std::string account;
};

struct WriteOptions {
  vision::RenderOptions picture;
  std::optional<int64_t> rate;
};

WrittenFile write_outputs(const std::string& path, std::span<const NamedTensor> outputs,
                          const WriteOptions& options);

}  // namespace rushlight::cli
