#include "formats/torch/program_limits.h"

#include "base/error.h"

namespace rush::torch {

void check_list_size(double items) {
  if (items > limits::kListItems)
    fail(ErrorKind::kLimit, "a list or dict would have over {} items.", limits::kListItems);
}

void check_string_size(double bytes) {
  if (bytes > limits::kStringBytes)
    fail(ErrorKind::kLimit, "a string would have over {} bytes.", limits::kStringBytes);
}

void check_nesting(int depth) {
  if (depth > limits::kNestingDepth)
    fail(ErrorKind::kLimit, "a value holds itself, or is nested over {} deep, which is the limit.",
         limits::kNestingDepth);
}

}  // namespace rush::torch
