"""Differential testing of random whole programs against NumPy.

To try more seeds than the test suite does, run this from tests/python:

    python -m compiler.random_programs 1000 2000

Each failing program is shrunk and printed as a script that runs on its own.
"""
