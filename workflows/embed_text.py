"""Embed VADER's sentiment lexicon with a frozen MiniLM, for last_layer.toml. It needs `pip install ".[text]"`.

For text of your own, replace `lexicon`.
"""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Padding, Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
BATCH = 64
OUTPUT = Path(__file__).resolve().parents[1] / "data" / "sentiment.npz"


def lexicon() -> tuple[list[str], list[float], list[str]]:
    """Each entry, its mean rating from −4 to 4, and its group."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    texts, ratings = zip(*(line.split("\t")[:2] for line in lines), strict=True)
    kinds = ["letters only" if text.isalpha() else "with symbols" for text in texts]
    return list(texts), list(map(float, ratings)), kinds


def embed(texts: list[str]) -> np.ndarray:
    """The mean of each text's token vectors, scaled to unit length."""
    settings = Tokenizer.from_pretrained(MODEL)
    settings.truncation, settings.padding = Truncation(max_length=MAX_TOKENS), Padding()
    tokenizer = settings.compile()
    encoder = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    batches = []
    for start in range(0, len(texts), BATCH):
        encoded = tokenizer.encode_batch(texts[start : start + BATCH])
        ids = np.array([one.ids for one in encoded], np.int64)
        mask = np.array([one.attention_mask for one in encoded], np.int64)
        tokens = encoder.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)})[0]
        batches.append(tokens.sum(axis=1, where=mask[..., None] == 1))
    sums = np.concatenate(batches)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


if __name__ == "__main__":
    texts, ratings, kinds = lexicon()
    np.savez(OUTPUT, embedding=embed(texts), sentiment=ratings, kind=kinds)
    print(f"Wrote {len(texts):,} embeddings to {OUTPUT}", file=sys.stderr)
