// Running C++ while other Python threads run.
#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

namespace cinn::python {

// Releases the GIL for its lifetime. Unlike pybind11's guard, it lets the interpreter exit while a
// daemon thread is inside.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      // An exiting interpreter ends such a thread with pthread_exit, and unwinding out of a
      // destructor would abort the process. Park the thread instead, as Python 3.14 does.
      while (true) pause();
    }
  }

 private:
  PyThreadState* state_;
};

}  // namespace cinn::python
