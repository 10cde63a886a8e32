"""Turns a seed into a program."""

import random

from compiler.random_programs import moves, shapes
from compiler.random_programs.draft import Draft, require


def generate(seed):
    """Return the seed's script. Every fourth one works on 10^5 to 10^6 elements."""
    rng = random.Random(seed)
    is_large = seed % 4 == 3
    draft = Draft(rng)
    shape = shapes.large_shape(rng) if is_large else shapes.small_shape(rng)
    draft.add_input(moves.random_dtype(rng), shape)

    length = rng.randint(1, 7 if is_large else 16)
    while len(draft.script.steps) < length:
        (move,) = rng.choices(list(moves.WEIGHTS), list(moves.WEIGHTS.values()))
        with draft.attempt():
            result = draft.values[move(draft, draft.pick())].low
            # Wrong indices would go unseen in a value whose elements are all the same.
            require(result.size < 4 or (result != result.flat[0]).any())

    script = draft.script
    used = {operand for step in script.steps for operand in step.operands()}
    outputs = [step.name for step in script.steps if step.name not in used or draft.chance(0.1)]
    rng.shuffle(outputs)
    return script.fetching(outputs)


def report(seed):
    """Return None if the seed's program is right, or else its failure and a script for it."""
    script = generate(seed)
    if (failure := script.failure()) is None:
        return None
    script = script.shrunk()
    lines = f"Seed {seed}: {script.failure() or failure}".splitlines()
    return "\n".join([*(f"# {line}" for line in lines), str(script)])
