// Runs an image model on a stream of frames, binding the buffers once.
//
//   example_cpp_frames examples/demo/super_resolution.onnx
#include <algorithm>
#include <cstdio>
#include <exception>
#include <numeric>
#include <rushlight/rushlight.hpp>
#include <vector>

namespace {

constexpr int64_t kHeight = 120;
constexpr int64_t kWidth = 160;
constexpr int kFrames = 3;

// Stands in for a camera: each frame is a brighter grey.
void capture(std::vector<float>& pixels, int number) {
  std::ranges::fill(pixels, 0.25F * static_cast<float>(number));
}

void process_frames(const char* path) {
  const auto model = rushlight::Model::load(path, {.threads = 2});
  rushlight::Session session(model);

  // Cameras interleave their channels. The strides say so, and nothing has to be transposed.
  std::vector<float> pixels(kHeight * kWidth * 3);
  session.bind_input(model.input(0).name,
                     rushlight::Value::wrap(pixels.data(), {1, 3, kHeight, kWidth},
                                            {kHeight * kWidth * 3, 1, kWidth * 3, 3}));

  // Planning tells the output's shape.
  session.prepare();
  const rushlight::Port port = session.output_port(0);
  const auto output = rushlight::Value::zeros(port.dtype, port.shape);
  session.bind_output(port.name, output);
  const std::span<const float> result = output.elements<const float>();

  for (int number = 1; number <= kFrames; ++number) {
    capture(pixels, number);
    session.run();
    const double sum = std::accumulate(result.begin(), result.end(), 0.0);
    std::printf("frame %d: mean %.4f\n", number, sum / static_cast<double>(result.size()));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s MODEL\n", argv[0]);
    return 2;
  }
  try {
    process_frames(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
