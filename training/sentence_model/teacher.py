"""The teacher: a pretrained transformer under wide copies of the student's last layers."""

import torch
from batches import DEVICE, Batch
from corpus import Labels
from network import Network, Size
from torch import Tensor
from torch.nn.functional import dropout, layer_norm
from transformers import AutoModel, AutoTokenizer

from conspect.language.word_features import plain_spelling

MODEL = "FacebookAI/roberta-base"
SIZE = Size(arc=256, relation=384, pair=512, role_state=256)
PIECES = 5  # Of each word, so that the longest sentence fits the model.
HINT_LAYERS = (3, 6, 9, 12)  # Low layers know what a word means, high ones what it does here.
DROPOUT = 0.2
MODEL_RATE, HEAD_RATE = 6e-5, 6e-4


class Teacher(Network):
    def __init__(self, labels: Labels, words: list[str], model: str) -> None:
        transformer = AutoModel.from_pretrained(model, add_pooling_layer=False)
        super().__init__(transformer.config.hidden_size, SIZE, labels)
        self.transformer = transformer
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        spelled = [" " + plain_spelling(word) for word in words]
        pieces = self.tokenizer(spelled, add_special_tokens=False)["input_ids"]
        pieces = [(own + [-1] * PIECES)[:PIECES] for own in pieces]
        self.register_buffer("pieces", torch.tensor(pieces), persistent=False)

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """A word's state is that of its first piece."""
        ids, firsts = self._pieces(batch)
        with torch.autocast(DEVICE.type, torch.bfloat16):
            layers = self.transformer(
                ids, attention_mask=ids != self.tokenizer.pad_token_id, output_hidden_states=True
            ).hidden_states
        chosen = [layers[n].float().take_along_dim(firsts[..., None], 1) for n in HINT_LAYERS]
        # A few of the model's units are huge for every word, and would drown the others.
        hints = sum(_normal(_normal(layer.detach()).clamp(-2, 2)) for layer in chosen)
        return dropout(chosen[-1], DROPOUT, self.training), hints

    def optimizers(self) -> list[torch.optim.Optimizer]:
        heads = [p for name, p in self.named_parameters() if not name.startswith("transformer.")]
        groups = [{"params": self.transformer.parameters(), "lr": MODEL_RATE}, {"params": heads}]
        return [torch.optim.AdamW(groups, HEAD_RATE, (0.9, 0.98), fused=True)]

    def _pieces(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each sentence's pieces between its opening and closing marks, and each word's first."""
        pieces = self.pieces[batch.words].flatten(1)
        used = (pieces >= 0) & batch.real.repeat_interleave(PIECES, 1)
        places = used.cumsum(1)
        ends = places[:, -1:] + 1
        ids = ends.new_full((len(ends), int(ends.max()) + 1), self.tokenizer.pad_token_id)
        ids.scatter_(1, places * used, pieces).scatter_(1, ends, self.tokenizer.sep_token_id)
        ids[:, 0] = self.tokenizer.cls_token_id
        return ids, places[:, ::PIECES]


def _normal(states: Tensor) -> Tensor:
    return layer_norm(states, states.shape[-1:])
