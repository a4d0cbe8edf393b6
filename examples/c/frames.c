/* Runs an image model on a stream of frames, binding the buffers once.
 *
 *   example_c_frames examples/demo/super_resolution.onnx
 */
#include <rushlight/rushlight.h>
#include <stdio.h>
#include <stdlib.h>

enum { kHeight = 120, kWidth = 160, kFrames = 3 };

static void check(rush_status status) {
  if (status == RUSH_OK) return;
  fprintf(stderr, "%s\n", rush_last_error());
  exit(EXIT_FAILURE); /* NOLINT(concurrency-mt-unsafe): no run is under way. */
}

/* Stands in for a camera: each frame is a brighter grey. */
static void capture(float* pixels, int number) {
  for (int i = 0; i < 3 * kHeight * kWidth; ++i) pixels[i] = 0.25F * (float)number;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s MODEL\n", argv[0]);
    return 2;
  }
  rush_model* model = NULL;
  rush_session* session = NULL;
  check(rush_model_load(argv[1], NULL, &model));
  check(rush_session_create(model, &session));

  /* The input is our own memory. */
  static float pixels[3 * kHeight * kWidth];
  const int64_t shape[] = {1, 3, kHeight, kWidth};
  rush_tensor frame = RUSH_INIT(rush_tensor);
  frame.dtype = RUSH_FLOAT32;
  frame.rank = 4;
  frame.shape = shape;
  frame.data = pixels;
  rush_port port = RUSH_INIT(rush_port);
  rush_value* input = NULL;
  check(rush_model_get_input(model, 0, &port));
  check(rush_value_wrap_tensor(&frame, NULL, NULL, &input));
  check(rush_session_bind_input(session, port.name, input));

  /* Planning tells the output's shape. */
  rush_value* output = NULL;
  rush_tensor result = RUSH_INIT(rush_tensor);
  check(rush_session_prepare(session));
  check(rush_session_get_output_port(session, 0, &port));
  check(rush_value_new_tensor(RUSH_FLOAT32, port.shape, (size_t)port.rank, &output));
  check(rush_session_bind_output(session, port.name, output));
  check(rush_value_get_tensor(output, &result));
  int64_t count = 1;
  for (size_t axis = 0; axis < result.rank; ++axis) count *= result.shape[axis];

  for (int number = 1; number <= kFrames; ++number) {
    capture(pixels, number);
    check(rush_session_run(session));
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += ((const float*)result.data)[i];
    printf("frame %d: mean %.4f\n", number, sum / (double)count);
  }

  rush_value_release(output);
  rush_value_release(input);
  rush_session_release(session);
  rush_model_release(model);
  return 0;
}
