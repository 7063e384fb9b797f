"""The paper's model, a softmax on the state of [CLS], with early exits for clear non-claims."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from evenhand.claims.model.encoder import Encoder

LORA_SCALE = 2.0


class EarlyExit(nn.Module):
    """A first guess from a low layer's token states, at under 2% of a layer's cost."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.narrow = nn.Linear(width, 96)
        self.trigrams = nn.Conv1d(96, 128, kernel_size=3, padding=1)
        self.head = nn.Linear(256, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        narrowed = self.narrow(self.dropout(states)) * mask[..., None]
        features = self.trigrams(narrowed.transpose(1, 2)).relu() * mask[:, None]
        pooled = torch.cat([features.amax(2), features.sum(2) / mask.sum(1, keepdim=True)], 1)
        logits: Tensor = self.head(self.dropout(pooled))[:, 0]
        return logits


class Classifier(nn.Module):
    def __init__(self, encoder: Encoder, exit_layers: Sequence[int] = ()) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(encoder.width, 2)
        self.exits = nn.ModuleDict({str(layer): EarlyExit(encoder.width) for layer in exit_layers})

    def finish(self, states: Tensor, mask: Tensor, start: int) -> Tensor:
        """The probability of a claim, from the states that enter layer `start`."""
        return self.log_odds(states, mask, start).sigmoid()

    def log_odds(self, states: Tensor, mask: Tensor, start: int) -> Tensor:
        logits: Tensor = self.head(self.encoder.summarise(states, mask, start)).float()
        return logits[:, 1] - logits[:, 0]

    def trained_weights(self) -> dict[str, Tensor]:
        """All that differs from the pretrained encoder."""
        return {
            name.replace(".default.", "."): weight.detach().cpu().half()
            for name, weight in self.named_parameters()
            if weight.requires_grad
        }

    @torch.no_grad()
    def apply_weights(self, weights: Mapping[str, Tensor]) -> None:
        """The reverse of `trained_weights`. LoRA is merged, so it costs nothing to run."""
        for name, weight in weights.items():
            if name.endswith(".lora_A.weight"):
                up = weights[name.replace(".lora_A.", ".lora_B.")].float()
                target = self.get_parameter(name.replace(".lora_A.", "."))
                target.add_(LORA_SCALE * up @ weight.float())
            elif not name.endswith(".lora_B.weight"):
                self.get_parameter(name).copy_(weight)
