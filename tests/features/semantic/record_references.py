"""Writes references.npz: a few outputs of transformers. Needs torch, transformers, sentencepiece."""

from pathlib import Path

import numpy as np
import torch
from skimage import data
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

from features.semantic.models import DINOV2, SIGLIP

PICTURES = ("astronaut", "coffee", "chelsea")
TEXTS = ("a photo of a cat", "Two RED buses, in snow!")


def outputs():
    for model in (SIGLIP, DINOV2):
        network = AutoModel.from_pretrained(model.repository, revision=model.revision)
        tower = getattr(network, "vision_model", network)
        size = {"height": model.side, "width": model.side}
        processor = AutoImageProcessor.from_pretrained(model.repository, size=size, do_center_crop=False)
        for name in PICTURES:
            yield f"{model.family} {name}", tower(**processor(getattr(data, name)(), return_tensors="pt"))
        if model.understands_text:
            tokenizer = AutoTokenizer.from_pretrained(model.repository, revision=model.revision)
            for text in TEXTS:
                ids = tokenizer(text, padding="max_length", return_tensors="pt").input_ids
                yield text, network.text_model(ids)


if __name__ == "__main__":
    with torch.inference_mode():
        vectors = {
            name: torch.nn.functional.normalize(each.pooler_output)[0].half() for name, each in outputs()
        }
    np.savez(Path(__file__).with_name("references.npz"), **vectors)
