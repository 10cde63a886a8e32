"""The benchmark's programs, written once for each framework under the same function names.

Each takes the workload's inputs and returns a list of contiguous results. The constants that all
spellings must agree on are here.

`training_step` is one step of Adam on a classifier with a hidden layer, ReLU, dropout and a mean
cross-entropy. Its `state` is the four parameters, then their first moments, then their second. It
returns the loss, the new state, and the dropout mask, without which it could not be checked.

A linear layer's weights are [outputs, features], as checkpoints store them, and the recurrent cells
order their gates as PyTorch does. Images are NCHW unless a name says otherwise.
"""

ADAM_BETA1 = 0.9
ADAM_BETA2 = 0.999
ADAM_EPSILON = 1e-8
ADAM_STEP_SIZE = 1e-3  # With the bias correction folded in, as optimisers do.
DROPOUT_PROBABILITY = 0.1
NORM_EPSILON = 1e-5
NORM_GROUPS = 32
QUANTIZE_SCALE = 32.0  # A power of two, so that float32 meets the same ties as float64.
RMS_EPSILON = 1e-6
SOFTMAX_SCALE = 0.125
