/* Prints the peak of float32 operations, and of bytes read from memory, in a second, for as many
 * threads as the argument says. They work at the same time, since they share the memory's speed. */

#include <pthread.h>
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
enum { kTries = 9, kTrips = 10000000, kStreams = 8, kBytes = 1 << 29, kMostThreads = 256 };

typedef float Vector __attribute__((vector_size(kVectorBytes)));

/* Keeps the compiler from knowing the inputs, and from dropping the results. */
static volatile float opaque = 0.5F;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void* multiply(void* unused) {
  const Vector factor = (Vector){0} + opaque;
  Vector sums[kSums];
  for (int i = 0; i < kSums; ++i) sums[i] = factor * (float)i;
  for (int trip = 0; trip < kTrips; ++trip) {
#pragma GCC unroll 32
    for (int i = 0; i < kSums; ++i) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 1; i < kSums; ++i) sums[0] += sums[i];
  opaque = sums[0][0] / (2 * kSums);
  return unused;
}

typedef struct {
  const Vector* first;
  size_t count;
} Share;

/* In several streams, which memory serves faster than one. */
static void* read_memory(void* argument) {
  const Share share = *(const Share*)argument;
  const size_t length = share.count / kStreams - 5;
  Vector sums[kStreams] = {{0}};
  for (size_t i = 0; i < length; ++i) {
#pragma GCC unroll 32
    for (int stream = 0; stream < kStreams; ++stream)
      sums[stream] += share.first[stream * length + i];
  }
  for (int stream = 0; stream < kStreams; ++stream) opaque += sums[stream][0] * 0;
  return NULL;
}

static double least_seconds(void* (*work)(void*), Share* shares, int threads) {
  double least = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    pthread_t workers[kMostThreads];
    const double start = now();
    for (int i = 0; i < threads; ++i) {
      if (pthread_create(&workers[i], NULL, work, &shares[i]) != 0) abort();
    }
    for (int i = 0; i < threads; ++i) pthread_join(workers[i], NULL);
    const double seconds = now() - start;
    if (attempt == 0 || seconds < least) least = seconds;
  }
  return least;
}

int main(int count, char** arguments) {
  const int threads = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1;
  if (threads < 1 || threads > kMostThreads) return 2;
  Vector* memory = aligned_alloc(sizeof(Vector), kBytes);
  if (memory == NULL) return 1;
  memset(memory, '0', kBytes);
  Share shares[kMostThreads];
  const size_t each = kBytes / sizeof(Vector) / (size_t)threads;
  for (int i = 0; i < threads; ++i) shares[i] = (Share){memory + each * (size_t)i, each};
  const double operations = 2.0 * threads * kTrips * kSums * kVectorBytes / sizeof(float);
  printf("%g %g\n", operations / least_seconds(multiply, shares, threads),
         kBytes / least_seconds(read_memory, shares, threads));
  free(memory);
  return 0;
}
