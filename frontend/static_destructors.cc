// Nothing static in this library is ever destroyed, LLVM's tables included, since other threads may
// still compile or run while the process exits. The linker sends the library's own calls of
// __cxa_atexit here. The rest of the process is not affected.

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's name.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*owner*/) {
  return 0;
}
