// Keeps Python threads from changing a program that another one is compiling.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <list>
#include <memory>

#include "cinn/graph/program.h"

namespace cinn::python {

// Lists a program, for its lifetime, as one that the compiler reads without the GIL. Its
// instructions must not change meanwhile. The GIL guards the list.
class BeingCompiled {
 public:
  explicit BeingCompiled(const Program& program)
      : entry_(Programs().insert(Programs().end(), &program)) {}
  BeingCompiled(const BeingCompiled&) = delete;
  BeingCompiled& operator=(const BeingCompiled&) = delete;
  ~BeingCompiled() { Programs().erase(entry_); }

  static bool Includes(const Program& program) {
    return std::ranges::find(Programs(), &program) != Programs().end();
  }

  static bool Includes(const Instruction& instruction) {
    return std::ranges::any_of(Programs(), [&](const Program* program) {
      return std::ranges::any_of(program->instructions(), [&](const Instruction& listed) {
        return listed.outputs() == instruction.outputs();
      });
    });
  }

 private:
  static std::list<const Program*>& Programs() {
    static std::list<const Program*> programs;
    // A forked child lacks the threads that were compiling.
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { std::construct_at(&programs); });
    return programs;
  }

  std::list<const Program*>::iterator entry_;
};

}  // namespace cinn::python
