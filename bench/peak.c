/* Prints one core's peak of float32 operations, and of bytes read from memory, in a second. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(__AVX512F__)
enum { kVectorBytes = 64, kSums = 24 };
#elif defined(__AVX__)
enum { kVectorBytes = 32, kSums = 12 };
#elif defined(__aarch64__)
enum { kVectorBytes = 16, kSums = 24 };
#else
enum { kVectorBytes = 16, kSums = 12 };
#endif
enum { kTries = 9, kTrips = 20000000, kStreams = 8, kBytes = 1 << 29 };

typedef float Vector __attribute__((vector_size(kVectorBytes)));

/* Keeps the compiler from knowing the inputs, and from dropping the results. */
static volatile float opaque = 0.5F;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double operations_in_a_second(void) {
  const Vector factor = (Vector){0} + opaque;
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = factor * (float)i;
  const double start = now();
  for (int trip = 0; trip < kTrips; ++trip) {
#pragma GCC unroll 32
    for (int i = 0; i < kSums; ++i) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 1; i < kSums; ++i) sums[0] += sums[i];
  opaque = sums[0][0] / (2 * kSums);
  return 2.0 * kTrips * kSums * kVectorBytes / sizeof(float) / (now() - start);
}

/* In several streams, which memory serves faster than one. */
static double bytes_in_a_second(const Vector* memory) {
  const size_t length = kBytes / sizeof(Vector) / kStreams - 5;
  Vector sums[kStreams] = {{0}};
  const double start = now();
  for (size_t i = 0; i < length; ++i) {
#pragma GCC unroll 32
    for (int stream = 0; stream < kStreams; ++stream) sums[stream] += memory[stream * length + i];
  }
  for (int stream = 0; stream < kStreams; ++stream) opaque += sums[stream][0] * 0;
  return kBytes / (now() - start);
}

int main(void) {
  Vector* memory = aligned_alloc(sizeof(Vector), kBytes);
  if (memory == NULL) return 1;
  memset(memory, '0', kBytes);
  double operations = 0;
  double bytes = 0;
  for (int i = 0; i < kTries; ++i) {
    const double rate = operations_in_a_second();
    if (rate > operations) operations = rate;
  }
  for (int i = 0; i < kTries; ++i) {
    const double rate = bytes_in_a_second(memory);
    if (rate > bytes) bytes = rate;
  }
  free(memory);
  printf("%g %g\n", operations, bytes);
  return 0;
}
