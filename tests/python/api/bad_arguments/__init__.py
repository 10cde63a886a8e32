"""A fuzzer of arguments. `scripts/fuzz_arguments.sh` runs it.

`calls` finds a valid call of a method from its signature, and spoils it with `values`. `oracle`
decides whether the outcome is acceptable. Arguments are Python source, so a failure prints itself.
"""
