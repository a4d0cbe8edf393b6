"""Text before and after a model, with the ids and offsets of Transformers.

tokenizer = text.Tokenizer.from_pretrained("bert-base-uncased/")
logits = model.run(tokenizer("A fine film.", return_tensors="np"))
"""

from rushlight.text._encoding import BatchEncoding, Encoding
from rushlight.text._labels import load_labels
from rushlight.text._tokenizer import TextStream, Tokenizer

__all__ = ["BatchEncoding", "Encoding", "TextStream", "Tokenizer", "load_labels"]
