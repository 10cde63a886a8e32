"""Paddle draws other masks, so each element must be what Paddle gives when it keeps or drops it."""

import numpy as np
import pytest

from support.compare import assert_matches
from support.programs import run
from support.samples import hard_values

pytestmark = pytest.mark.peers

MODES = {"upscale_in_train": "upscale_in_train", "downgrade_in_infer": "downscale_in_infer"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("p", [0, 0.35, 1])
def test_kept_and_dropped_values(paddle, p, mode):
    x = hard_values("float32")
    paddle.seed(1)
    # Each row of the tile is one more draw.
    tile = paddle.to_tensor(np.tile(x, (64, 1)))
    draws = paddle.nn.functional.dropout(tile, p, mode=MODES[mode]).numpy()
    kept = draws[(draws != 0).argmax(0), np.arange(x.size)]
    dropped = draws[(draws == 0).argmax(0), np.arange(x.size)]
    out, mask = run(lambda b, x: b.dropout(x, p, mode, seed=1), x)
    assert_matches(out + 0, np.where(mask, kept, dropped) + 0)  # Adding 0 hides a zero's sign.
