"""DeBERTa over packed passages: agree, neither or disagree for each concept.

transformers' own forward pass takes one matrix of distances for a whole batch, and projects all
512 position embeddings anew in each layer, which costs as much as reading a passage does.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad
from transformers import AutoModelForSequenceClassification
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from evenhand.claims.classifier.model import fingerprint_of
from evenhand.claims.stance.adapters import Adaptable, frozen_layers, upper_linears
from evenhand.claims.stance.packing import LONGEST_DISTANCE, Packed, Role
from evenhand.claims.tokenizer import Vocabulary
from evenhand.errors import EvenhandError
from evenhand.hub import load_whole


class Layout:
    """What attention needs to know of one packed sequence, on the model's device."""

    def __init__(self, packed: Packed, device: torch.device) -> None:
        distances, self.reach = packed.distances()
        self.distances = torch.from_numpy(distances).to(device)
        self.bias = torch.from_numpy(packed.bias()).to(device)


class Layer(nn.Module):
    position_keys: Tensor
    position_queries: Tensor

    def __init__(self, layer: Any, positions: Tensor) -> None:
        super().__init__()
        attention = layer.attention.self
        self.num_heads: int = attention.num_attention_heads
        self.scale: float = (3 * attention.attention_head_size) ** -0.5
        self.query, self.key = attention.query_proj, attention.key_proj
        self.value, self.out_proj = attention.value_proj, layer.attention.output.dense
        self.up_proj, self.down_proj = layer.intermediate.dense, layer.output.dense
        self.first_norm = layer.attention.output.LayerNorm
        self.second_norm = layer.output.LayerNorm
        # Projected before any adapter is added, so they stay constant in training.
        for name, linear in ("position_keys", self.key), ("position_queries", self.query):
            projected = self._by_head(linear(positions)).mT * self.scale
            self.register_buffer(name, projected.detach().contiguous(), persistent=False)

    def _by_head(self, states: Tensor) -> Tensor:
        return torch.unflatten(states, -1, (self.num_heads, -1)).transpose(-3, -2)

    def attend(self, layout: Layout, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Apply disentangled attention (He et al. 2021) within one sequence."""
        query, key, value = map(self._by_head, (query, key, value))
        index = layout.distances.expand(self.num_heads, -1, -1)
        to_position = (query @ self.position_keys[..., layout.reach]).gather(2, index)
        to_content = (key @ self.position_queries[..., layout.reach]).gather(2, index.mT).mT
        biases = to_position.add_(to_content).add_(layout.bias)
        shares = biases.baddbmm_(query, key.mT, alpha=self.scale).softmax(-1)
        return (shares @ value).transpose(0, 1).flatten(1)

    def forward(self, x: Tensor, layouts: Sequence[Layout], only: Tensor | None = None) -> Tensor:
        """Transform sequences that lie end to end. `only` names the tokens that are needed."""
        lengths = [len(each.bias) for each in layouts]
        sizes = [*lengths, len(x) - sum(lengths)]
        parts = [linear(x).float().split(sizes) for linear in (self.query, self.key, self.value)]
        with torch.autocast(x.device.type, enabled=False):
            each_attended = [self.attend(*each) for each in zip(layouts, *parts, strict=False)]
            attended = torch.cat([*each_attended, parts[0][-1]]).to(x.dtype)
        if only is not None:
            x, attended = x[only], attended[only]
        x = self.first_norm(x + self.out_proj(attended))
        states: Tensor = self.second_norm(x + self.down_proj(gelu(self.up_proj(x))))
        return states


def load_deberta(name: str) -> Any:
    model = load_whole(
        AutoModelForSequenceClassification,
        name,
        dtype=torch.float16,  # as it is published; two thirds are embeddings, and stay so
        where="--stance-encoder FOLDER",
    )
    config = model.config
    if config.model_type != "deberta-v2" or config.num_labels != 3 or not config.share_att_key:
        raise EvenhandError(f"'{name}' is not a DeBERTa-v3 model for natural language inference.")
    return model


class Deberta(Adaptable):
    """The layers of a pretrained model. A subclass gives it a head."""

    head: nn.Linear

    def __init__(self, name: str, model: Any) -> None:
        super().__init__()
        config = model.config
        encoder, embeddings = model.deberta.encoder.float(), model.deberta.embeddings
        distances = torch.arange(-LONGEST_DISTANCE, LONGEST_DISTANCE + 1)
        span = config.position_buckets
        buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long()
        positions = encoder.get_rel_embedding()[(buckets + span).clamp(0, 2 * span - 1)]
        self.words, self.norm = embeddings.word_embeddings, embeddings.LayerNorm.float()
        self.roles = nn.Embedding.from_pretrained(torch.zeros(len(Role), config.hidden_size))
        self.layers = nn.ModuleList(Layer(each, positions) for each in encoder.layer)
        self.frozen_layers = frozen_layers(self.layers)
        self.vocabulary, self.fingerprint = Vocabulary.of(name), fingerprint_of(self.words)

    def trainable(self) -> tuple[list[str], list[nn.Module]]:
        return upper_linears(self.layers, "layers"), [self.roles, self.head]

    def states(self, sequences: Sequence[Packed], only_verdicts: bool) -> Tensor:
        """Return the top states of all tokens, end to end, or of each concept's [CLS]."""
        device = self.head.weight.device
        ids, roles, positions, groups = (
            torch.cat(list(map(torch.from_numpy, column))).to(device)
            for column in zip(*sequences, strict=True)
        )
        if torch.is_autocast_enabled(device.type):
            # A CPU compiles its bfloat16 products anew for each shape, so the shapes are kept few.
            ids, roles = (pad(each, (0, -len(each) % 32)) for each in (ids, roles))
            x = self.norm(self.words(ids).float()).to(torch.get_autocast_dtype(device.type))
        else:
            x = self.norm(self.words(ids).float())
        layouts = [Layout(each, device) for each in sequences]
        for layer in self.layers[: self.frozen_layers]:
            x = layer(x, layouts)
        x = x + self.roles(roles).to(x.dtype)
        for layer in self.layers[self.frozen_layers : -1]:
            x = layer(x, layouts)
        is_wanted = (positions == 0) & (groups > 0) if only_verdicts else positions >= 0
        top: Tensor = self.layers[-1](x, layouts, is_wanted.nonzero()[:, 0])
        return top


class CrossEncoder(Deberta):
    """A pretrained inference model, whose entailment and contradiction become the two stances."""

    def __init__(self, name: str) -> None:
        super().__init__(name, model := load_deberta(name))
        self.pooler, self.head = model.pooler.dense.float(), model.classifier.float()
        self.requires_grad_(False).eval()

    def forward(self, sequences: Sequence[Packed]) -> Tensor:
        """Return a row of three logits for each concept of each sequence."""
        logits: Tensor = self.head(gelu(self.pooler(self.states(sequences, True)))).float()
        return logits


class SentenceClassifier(Deberta):
    """The lower layers, under one logit for the mean token. Below the top, [CLS] knows nothing."""

    def __init__(self, name: str, depth: int) -> None:
        model = load_deberta(name)
        model.deberta.encoder.layer = model.deberta.encoder.layer[:depth]
        super().__init__(name, model)
        self.head = nn.Linear(model.config.hidden_size, 1)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)
        self.requires_grad_(False).eval()

    def forward(self, sequences: Sequence[Packed]) -> Tensor:
        """Return a row of one logit for each sequence."""
        own = self.states(sequences, False).float().split([len(each.ids) for each in sequences])
        logits: Tensor = self.head(torch.stack([each.mean(0) for each in own])).float()
        return logits
