"""The paper's model: a softmax on the state of [CLS] of a pretrained encoder."""

import hashlib
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoModel

from evenhand.checkpoints import in_half, trainable_weights
from evenhand.claims.tokenizer import pad
from evenhand.errors import EvenhandError
from evenhand.hub import load_pretrained

# These share BERT's layer. Any other architecture works too, but always runs as a whole.
_SLICEABLE = {"bert", "roberta", "xlm-roberta", "camembert"}


def fingerprint_of(words: nn.Embedding) -> str:
    rows = words.weight[:256].detach().cpu().half()
    return hashlib.sha256(rows.numpy().tobytes()).hexdigest()[:16]


class Encoder(nn.Module):
    """A pretrained encoder that can be run a few layers at a time.

    So frozen layers run once, and not once an epoch.
    """

    def __init__(self, name: str, depth: int | None = None) -> None:
        """Load it. With `depth`, the layers above so many are dropped."""
        super().__init__()
        self.model = load_pretrained(AutoModel, name, dtype=torch.float32)
        config = self.model.config
        if config.is_encoder_decoder or self.model.main_input_name != "input_ids":
            raise EvenhandError(f"'{name}' is not a text encoder. Choose one that is like BERT.")
        self.hidden_size: int = config.hidden_size
        self.sliceable = config.model_type in _SLICEABLE
        if self.sliceable:
            self.model.pooler = None
            self.model.encoder.layer = self.model.encoder.layer[:depth]
            config.num_hidden_layers = len(self.model.encoder.layer)
        self.num_layers: int = config.num_hidden_layers
        # The middle of an encoder knows its syntax, and LoRA on the top layers leaves it unchanged.
        self.middle_layer = (self.num_layers + 1) // 2

    def fingerprint(self) -> str:
        """Return a digest that tells pretrained encoders apart, whatever their names or folders."""
        return fingerprint_of(self.model.get_input_embeddings())

    def begin(self, windows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Return the states that enter layer 0, and the mask of real tokens."""
        rows = [torch.tensor(window) for window in windows]
        ids, mask = pad(rows, self.model.device, self.model.config.pad_token_id or 0)
        embeddings = self.model.embeddings if self.sliceable else self.model.get_input_embeddings()
        return embeddings(ids), mask

    def advance(self, states: Tensor, mask: Tensor, start: int, stop: int) -> Tensor:
        """Run the layers from `start` up to `stop`, and return the states that enter `stop`."""
        if not self.sliceable and start < stop:  # `start` is then 0
            output = self.model(
                inputs_embeds=states, attention_mask=mask.long(), output_hidden_states=True
            )
            reached: Tensor = output.hidden_states[stop]
            return reached
        for index in range(start, stop):
            visible = mask if mask.ndim == 4 else mask[:, None, None, :]
            states = self.model.encoder.layer[index](states, visible)
        return states

    def summarise(self, states: Tensor, mask: Tensor, start: int) -> Tensor:
        """Run the layers from `start` on, and return the final state of [CLS]."""
        if not self.sliceable:
            output = self.model(inputs_embeds=states, attention_mask=mask.long())
            first: Tensor = output.last_hidden_state[:, 0]
            return first
        states = self.advance(states, mask, start, self.num_layers - 1)
        return self._last_layer_for_first_token(states, mask)

    def _last_layer_for_first_token(self, states: Tensor, mask: Tensor) -> Tensor:
        """Run the last layer for [CLS] alone: the unread other tokens are 5/6 of its work."""
        layer = self.model.encoder.layer[-1]
        attention, first = layer.attention.self, states[:, :1]

        def by_head(projected: Tensor) -> Tensor:
            heads = torch.unflatten(projected, -1, (attention.num_attention_heads, -1))
            return heads.transpose(1, 2)

        attended = scaled_dot_product_attention(
            by_head(attention.query(first)),
            by_head(attention.key(states)),
            by_head(attention.value(states)),
            mask[:, None, None, :],
        )
        first = layer.attention.output(attended.transpose(1, 2).flatten(2), first)
        final: Tensor = layer.output(layer.intermediate(first), first)
        return final[:, 0]


def load_encoder(name: str, trained_on: str, fingerprint: str, depth: int | None = None) -> Encoder:
    """Load a stored detector's encoder, and refuse any other."""
    encoder = Encoder(name, depth)
    if encoder.fingerprint() != fingerprint:
        raise EvenhandError(
            f"'{name}' is not the encoder that this detector was trained on. "
            f"Give --encoder a folder that holds '{trained_on}' as it was then."
        )
    return encoder


LORA_SCALE = 2.0


class Classifier(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.hidden_size, 2)

    def finish(self, states: Tensor, mask: Tensor, start: int) -> Tensor:
        """Return the probability of a claim, from the states that enter layer `start`."""
        return self.log_odds(states, mask, start).sigmoid()

    def log_odds(self, states: Tensor, mask: Tensor, start: int) -> Tensor:
        logits: Tensor = self.head(self.encoder.summarise(states, mask, start)).float()
        return logits[:, 1] - logits[:, 0]

    def trained_weights(self) -> dict[str, Tensor]:
        """Return all that differs from the pretrained encoder."""
        return in_half(trainable_weights(self))

    @torch.no_grad()
    def apply_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Load what `trained_weights` gave. LoRA is merged, so it costs nothing to run."""
        for name, weight in weights.items():
            if name.endswith(".lora_A.weight"):
                up = weights[name.replace(".lora_A.", ".lora_B.")].float()
                target = self.get_parameter(name.replace(".lora_A.", "."))
                target.add_(LORA_SCALE * up @ weight.float())
            elif not name.endswith(".lora_B.weight"):
                self.get_parameter(name).copy_(weight)
