"""WaVeFuse (Bohra and Vijay, arXiv 2609.14733), and its ablations."""

from typing import ClassVar

from torch import Tensor, nn

from leaderboard.protocol.adapter import Params
from leaderboard.protocol.task import Task

from .fusion import INDICATORS, FusionAdapter
from .layers import Attention, OwnDropout, SoftmaxPooling
from .recurrent import BiLSTM

_DECODER_STEPS = 5


class ScaleBranch(nn.Sequential):
    """Attention over the origin's scales, each a token of seven indicators."""

    def __init__(self, width: int) -> None:
        attention = [Attention(INDICATORS, width // 4), Attention(INDICATORS, width // 2)]
        super().__init__(*attention, SoftmaxPooling(INDICATORS), nn.Linear(INDICATORS, width // 2), nn.ReLU())

    def forward(self, input: Tensor) -> Tensor:
        output: Tensor = super().forward(input[:, -1])  # type: ignore[no-untyped-call]
        return output


class RepeatedBiLSTM(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = BiLSTM(width // 2, width)

    def forward(self, fused: Tensor) -> Tensor:
        return self.lstm.final_states(fused.expand(-1, _DECODER_STEPS, -1))


class WaVeFuse(FusionAdapter):
    """CNN-BiLSTM on denoised bars, gated with attention over Morlet scales."""

    scales: ClassVar[tuple[int, ...]] = tuple(range(1, 33))
    recurrent_decoder = True

    def network(self, task: Task, params: Params, channels: int) -> nn.Module:
        width = params["width"]
        body = (
            [RepeatedBiLSTM(width)]
            if self.recurrent_decoder
            else [nn.Flatten(), nn.Linear(width // 2, 2 * width), nn.ReLU()]
        )
        decoder = nn.Sequential(*body, OwnDropout(0.4), nn.Linear(2 * width, len(task.horizons)))
        return self.fused(params, ScaleBranch(width), 1, decoder)


class Published(WaVeFuse):
    """wavefuse with the paper's sizes and z-scored levels; not tuned."""

    published_inputs = published_sizes = True


class Offline(WaVeFuse):
    """wavefuse with the paper's offline denoiser; leaks by design."""

    denoiser = "offline"
    causal_twin = "wavefuse"


class NoDenoise(WaVeFuse):
    """wavefuse on the bars as observed."""

    denoiser = "none"


class NoCWT(WaVeFuse):
    """wavefuse with the indicators in place of their Morlet scales."""

    scales = ()


class EqualGate(WaVeFuse):
    """wavefuse with both branches weighed alike."""

    learned_gate = False


class MLPDecoder(WaVeFuse):
    """wavefuse with a dense decoder in place of the BiLSTM."""

    recurrent_decoder = False
