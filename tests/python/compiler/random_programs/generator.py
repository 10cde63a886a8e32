"""Turns a seed into a program."""

import random

import numpy as np

from compiler.random_programs import shapes
from compiler.random_programs.draft import Draft, require
from compiler.random_programs.moves import FAMILIES, dense
from compiler.random_programs.moves.choices import random_dtype
from support.programs import as_list
from support.reference.casts import widen

MAX_OPS = 40


def generate(seed):
    """Return the seed's script. Of eight in a row, one is large and one is about images."""
    rng = random.Random(seed)
    is_large, is_about_images = seed % 8 == 3, seed % 8 == 5
    shape = shapes.large_shape(rng) if is_large else shapes.small_shape(rng)
    if is_about_images:
        shape = shapes.image_shape(rng)
    draft = Draft(rng, max_elements=1_200_000 if is_large else 60_000)
    draft.add_input(random_dtype(rng), shape)

    # Each program favours a few families, whose ops then meet each other often.
    weights = {}
    for family in FAMILIES:
        favour = rng.choice([0.2, 1, 1, 3])
        if family is dense.WEIGHTS and is_about_images:
            favour = 8
        weights.update({move: weight * favour for move, weight in family.items()})

    length = rng.randint(1, 8 if is_large else rng.choice([8, 20, MAX_OPS]))
    while len(draft.script.steps) < length:
        (move,) = rng.choices(list(weights), list(weights.values()))
        with draft.attempt(), np.errstate(all="ignore"):
            result = as_list(move(draft, draft.pick()))[0]
            require(len(draft.script.steps) <= MAX_OPS and _is_telling(draft.values[result]))

    script = draft.script
    used = {operand for step in script.steps for operand in step.operands()}
    outputs = list(script.outputs)
    for step in script.steps:
        unused = [name for name in step.names if name not in used]
        if unused == step.names:
            outputs.append(rng.choice(unused))
        outputs += [name for name in step.names if draft.chance(0.5 if name in unused else 0.05)]
    outputs += [declared.name for declared in script.inputs if draft.chance(0.01)]
    rng.shuffle(outputs)
    script.unfused = draft.chance(0.1)
    return script.fetching(outputs)


def _is_telling(bounds):
    """A wrong index would go unseen among elements that are all the same, NaN or unchecked."""
    values = widen(bounds.low)
    if values.size == 0:
        return False
    is_varied = values.size < 4 or (values != values.flat[0]).any()
    return is_varied and np.mean(np.isfinite(values) & ~np.asarray(bounds.is_free)) >= 0.5
