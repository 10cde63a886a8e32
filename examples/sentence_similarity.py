"""Embeds sentences with all-MiniLM-L6-v2, and ranks them by their similarity to a query.

Usage: python examples/sentence_similarity.py [QUERY [SENTENCE...]]
It needs `pip install onnx huggingface_hub "tokenizers<1"`, and downloads 90 MB once.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import cinn

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
QUERY = "How do I reset my password?"
SENTENCES = [
    "The train to Lyon leaves at half past nine.",
    "Two-factor authentication keeps an account safe.",
    "Simmer the sauce until it thickens.",
    "I forgot my login details and cannot sign in.",
    "Hold the power button to restart the router.",
]


def embed(sentences: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each sentence."""
    model = cinn.onnx.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    # The model compiles once for each shape, so a server would keep the lengths few.
    tokenizer.enable_padding(pad_to_multiple_of=16)
    encodings = tokenizer.encode_batch(sentences)
    mask = np.array([encoding.attention_mask for encoding in encodings])
    feeds = {
        "input_ids": np.array([encoding.ids for encoding in encodings]),
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(mask),
    }
    (tokens,) = model.run(["last_hidden_state"], feeds)
    sums = tokens.sum(axis=1, where=mask[:, :, None] == 1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(description="Ranks sentences by similarity to a query.")
    parser.add_argument("query", nargs="?", default=QUERY)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    arguments = parser.parse_args()

    vectors = embed([arguments.query, *arguments.sentences])
    similarities = vectors[1:] @ vectors[0]
    print(arguments.query)
    for i in np.argsort(-similarities):
        print(f"  {similarities[i]:6.3f}  {arguments.sentences[i]}")


if __name__ == "__main__":
    main()
