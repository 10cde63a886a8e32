// Running C++ while other Python threads run.
#pragma once

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

namespace cinn::python {

// Calls a function that may take the GIL, where no exception may escape.
template <typename Function>
void CallTakingGil(Function function) {
  try {
    function();
  } catch (const abi::__forced_unwind&) {
    // An exiting interpreter ends a daemon thread with pthread_exit, and unwinding out of a
    // destructor would abort the process. Park the thread instead, as Python 3.14 does.
    while (true) pause();
  }
}

// Releases the GIL for its lifetime. Unlike pybind11's guard, it lets the interpreter exit while a
// daemon thread is inside.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  ~ReleasedGil() {
    CallTakingGil([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

}  // namespace cinn::python
