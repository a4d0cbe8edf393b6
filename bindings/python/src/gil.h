#pragma once

#include <Python.h>

namespace rushlight::python {

// Lets other Python threads run for as long as it lives. Unlike nanobind's guard, it does not abort
// the process when the interpreter exits while a daemon thread is inside.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(state_); }

 private:
  static void take_back(PyThreadState* state);

  PyThreadState* state_;
};

}  // namespace rushlight::python
