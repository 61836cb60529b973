"""The interchangeable token embedding of arXiv 2410.17161, and the plain one that is its baseline.

The random part of a symbol is Gaussian (normal), a vertex of the hypercube {-1, 1}^d (hypercube),
or a point of {-1, 0, 1}^d other than the origin (neighbours). Those are the paper's three ways to
draw it. Orthogonal vectors are our addition: every draw of them has the same angles, so answers
depend less on the draw.
"""

import math
import random
from abc import ABC, abstractmethod
from typing import NamedTuple, SupportsIndex

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import RandomMethod, TransformerSettings
from ltlkit.runtime.device import send
from solvers.support.errors import LtlkitError, require_type

Draw = tuple[Tensor, ...]  # all that is random about an embedding matrix
_MOST_ONE_HOT_ROWS = 256
_CANDIDATES = 2000  # for each vector past those that can be orthogonal


class Rows(NamedTuple):
    """An embedding matrix. If each sequence has a draw of its own, the symbols' rows are apart."""

    shared: Tensor  # (tokens, width)
    own: Tensor | None = None  # (sequences, symbols, width), which follow the shared ones

    @classmethod
    def of(cls, ordinary: Tensor, symbols: Tensor) -> "Rows":
        return cls(ordinary, symbols) if symbols.dim() > 2 else cls(torch.cat([ordinary, symbols]))

    def look_up(self, ids: Tensor) -> Tensor:
        if self.own is None:
            return look_up(ids, self.shared)
        count = len(self.shared)
        own = look_up((ids - count).clamp(min=0), self.own)
        return own.where(ids[..., None] >= count, look_up(ids.clamp(max=count - 1), self.shared))

    def scores(self, features: Tensor) -> Tensor:
        """Multiply features (..., width) with every row."""
        scores = features @ self.shared.T
        return scores if self.own is None else torch.cat([scores, features @ self.own.mT], dim=-1)


class TokenEmbedding(nn.Module, ABC):
    """An embedding matrix with rows for ordinary tokens, and then for interchangeable symbols."""

    ordinary: int
    has_unit_rows = False  # a row's norm is near 1, and not near sqrt(width)
    has_random_rows = False  # then `evaluate` tries several draws

    @property
    @abstractmethod
    def weight(self) -> Tensor:
        """The matrix, of shape (ordinary + symbols, width), for input and output alike."""

    @abstractmethod
    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols."""

    def draw(self, sequences: int) -> Draw:
        """Return the random tensors of the present seed, for a batch of so many sequences."""
        return ()

    def rows_with(self, *draw: Tensor) -> Rows:
        """Build the matrix of a draw."""
        return Rows(self.weight)

    def redraw(self, seed: int) -> None:
        """Draw anew whatever is random."""

    def reset(self) -> None:
        """Forget what the symbols' rows have learned."""

    def require_room(self, symbols: int) -> None:
        """Raise `LtlkitError` if the embedding cannot tell so many symbols apart."""


def look_up(ids: Tensor, rows: Tensor) -> Tensor:
    """Give each id its row of (vocabulary, width), or of its own sequence's such matrix."""
    if not rows.is_cpu and rows.requires_grad and rows.shape[-2] <= _MOST_ONE_HOT_ROWS:
        # On a GPU the gradient of a lookup sorts, and that of a product does not.
        with torch.autocast(rows.device.type, enabled=False):
            one_hot = ids[..., None] == torch.arange(rows.shape[-2], device=ids.device)
            return one_hot.to(rows.dtype) @ rows
    if rows.dim() > 2:
        ids = ids + rows.shape[1] * torch.arange(len(rows), device=ids.device)[:, None]
    return functional.embedding(ids, rows.flatten(0, -2))


def unit(rows: Tensor) -> Tensor:
    """Scale each row to norm 1."""
    return functional.normalize(rows, dim=-1)


class DualPartEmbedding(TokenEmbedding):
    """An embedding whose rows are a learned part followed by a random part (arXiv 2410.17161).

    An ordinary token has its own learned part, and zeros. All symbols share one learned part and
    differ only in the random one, so a model cannot learn anything about a particular symbol.

    In training mode each call draws new random parts. Where one forward pass looks up twice (an
    encoder and a decoder), give `redraw=False` the second time. In evaluation mode the random parts
    are those of `seed`.

    >>> embedding = DualPartEmbedding(ordinary=3, symbols=5, width=16, random_width=5)
    >>> features = embedding(torch.tensor([[0, 3, 7]]))
    >>> (features @ embedding.weight.T).shape  # tied output: a cosine per token
    torch.Size([1, 3, 8])
    >>> embedding.grow(20)
    >>> embedding.weight.shape
    torch.Size([23, 16])
    """

    has_random_rows = True
    random_parts: Tensor

    def __init__(
        self,
        ordinary: int,
        symbols: int,
        width: int,
        random_width: int,
        method: str = "hypercube",
        normalize_parts: bool = True,
        normalize_rows: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__()
        sizes = {"ordinary": ordinary, "symbols": symbols, "width": width}
        require_type(SupportsIndex, "a whole number", **sizes, random_width=random_width)
        require_type(int | float | str | bytes | None, "a whole number", seed=seed)
        if not 0 < random_width < width:
            raise ValueError(f"random_width must be between 1 and {width - 1}, not {random_width}")
        self.ordinary = ordinary
        self.method = RandomMethod(method)
        self.normalize_parts = normalize_parts
        self.normalize_rows = normalize_rows
        self.has_unit_rows = normalize_parts or normalize_rows
        self.seed = self._drawn_with = seed
        # The last row is the one that all symbols share.
        self.learned = nn.Parameter(torch.randn(ordinary + 1, width - random_width))
        parts = draw_vectors(self.method, symbols, random_width, seed)
        self.register_buffer("random_parts", parts, persistent=False)

    @property
    def symbols(self) -> int:
        return len(self.random_parts)

    @property
    def weight(self) -> Tensor:
        """The matrix of the current draw, (ordinary + symbols, width); use it to tie an output."""
        return self.rows_with(self.random_parts).shared

    def draw(self, sequences: int) -> Draw:
        return (self.random_parts,)

    def rows_with(self, *draw: Tensor) -> Rows:
        """Build the matrix for random parts (symbols, random width), or one for each of a batch."""
        (random,) = draw
        learned: Tensor = self.learned
        if self.normalize_parts:
            learned, random = unit(learned), unit(random)
        ordinary = functional.pad(learned[:-1], (0, random.shape[-1]))
        symbols = torch.cat([learned[-1].expand(*random.shape[:-1], -1), random], dim=-1)
        if self.normalize_rows:
            ordinary, symbols = unit(ordinary), unit(symbols)
        return Rows.of(ordinary, symbols)

    def forward(self, ids: Tensor, redraw: bool = True) -> Tensor:
        if self.training and redraw:
            self.redraw()
        return functional.embedding(ids, self.weight)

    def redraw(self, seed: int | None = None) -> None:
        """Draw new random parts, from `seed` or else from torch's global generator."""
        self._draw(self.symbols, int(torch.randint(1 << 62, ())) if seed is None else seed)

    def require_room(self, symbols: int) -> None:
        require_capacity(self.method, self.random_parts.shape[1], symbols)

    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols. Existing rows do not change."""
        if symbols > self.symbols:
            self._draw(symbols, self._drawn_with)

    def train(self, mode: bool = True) -> "DualPartEmbedding":
        if self.training and not mode:
            self.redraw(self.seed)
        return super().train(mode)

    def _draw(self, symbols: int, seed: int) -> None:
        width = self.random_parts.shape[1]
        parts = draw_vectors(self.method, symbols, width, seed)
        self.random_parts = send(parts.to(self.learned.dtype), self.learned.device)
        self._drawn_with = seed


class PerSampleEmbedding(DualPartEmbedding):
    """A dual-part embedding in which each sequence of a training batch has a draw of its own."""

    def draw(self, sequences: int) -> Draw:
        if not self.training:
            return super().draw(sequences)
        symbols, width = self.random_parts.shape
        parts = draw_many(self.method, sequences, symbols, width, self._drawn_with)
        return (send(parts.to(self.learned.dtype), self.learned.device),)


def dual_part(settings: TransformerSettings, ordinary: int, symbols: int) -> TokenEmbedding:
    sizes = (ordinary, symbols, settings.width, settings.random_width)
    normalize = (settings.normalize_parts, settings.normalize_rows)
    kind = PerSampleEmbedding if settings.draw_per_sample else DualPartEmbedding
    return kind(*sizes, settings.random_method, *normalize)


class PlainEmbedding(TokenEmbedding):
    """Each token has a learned row. Rows that are added after training are random and untrained."""

    untrained: Tensor

    def __init__(self, settings: TransformerSettings, ordinary: int, symbols: int) -> None:
        super().__init__()
        self.ordinary, self.trained_symbols, width = ordinary, symbols, settings.width
        self.frozen, self.has_unit_rows = settings.freeze_symbols, settings.normalize_rows
        self.learned = nn.Parameter(torch.randn(ordinary + symbols, width))
        self.register_buffer("untrained", torch.empty(0, width), persistent=False)

    @property
    def weight(self) -> Tensor:
        ordinary, symbols = self.learned.split([self.ordinary, self.trained_symbols])
        rows = torch.cat([ordinary, symbols.detach() if self.frozen else symbols, self.untrained])
        return unit(rows) if self.has_unit_rows else rows

    def reset(self) -> None:
        nn.init.normal_(self.learned.data[self.ordinary :])

    def grow(self, symbols: int) -> None:
        extra, width = symbols - self.trained_symbols, self.learned.shape[1]
        if extra > len(self.untrained):
            self.untrained = draw_vectors(RandomMethod.NORMAL, extra, width, 0).to(self.learned)


class TooManySymbols(LtlkitError, ValueError):
    """There are more symbols than distinct random vectors."""


def capacity(method: RandomMethod, width: int) -> float:
    """Count the distinct vectors of this width that the method can draw."""
    sizes = {RandomMethod.HYPERCUBE: 1 << width, RandomMethod.NEIGHBOURS: 3**width - 1}
    if method == RandomMethod.ORTHOGONAL and width < 3:
        return width - 1
    return float(min(sizes[method], 1e300)) if method in sizes else math.inf


def require_capacity(method: RandomMethod, width: int, count: int) -> None:
    """Raise `TooManySymbols` unless the method has `count` distinct vectors of this width."""
    if count > capacity(method, width):
        needed = next(
            wider for wider in range(width, count + 3) if capacity(method, wider) >= count
        )
        raise TooManySymbols(
            f"{count} symbols need random_width (d_beta) {needed} or more; "
            f"{method} vectors of width {width} tell only {capacity(method, width):.0f} apart"
        )


def draw_vectors(method: RandomMethod, count: int, width: int, seed: int) -> Tensor:
    """Draw `count` distinct vectors. Asking for more, with the same seed, keeps the first ones."""
    return draw_many(method, 1, count, width, seed)[0]


def draw_many(method: RandomMethod, draws: int, count: int, width: int, seed: int) -> Tensor:
    """Make several independent draws of `count` distinct vectors, as (draws, count, width)."""
    require_capacity(method, width, count)
    if method == RandomMethod.ORTHOGONAL:
        return _orthogonal_vectors(draws, count, width, seed)
    rng = random.Random(seed)
    if method == RandomMethod.NORMAL:
        entries = np.array([rng.gauss() for _ in range(draws * count * width)])
    else:
        # A point is a number with one digit per coordinate, so the set is never listed.
        digits = np.array((-1, 1) if method == RandomMethod.HYPERCUBE else (0, -1, 1))
        base, first = len(digits), int(method == RandomMethod.NEIGHBOURS)  # 0 is the origin
        points = [_distinct_numbers(rng, count, first, base**width) for _ in range(draws)]
        kind = np.int64 if base**width < 1 << 63 else object
        places = np.array([base**axis for axis in range(width)], kind)
        entries = digits[(np.array(points, kind)[..., None] // places % base).astype(int)]
    return torch.tensor(entries, dtype=torch.get_default_dtype()).view(draws, count, width)


def _distinct_numbers(rng: random.Random, count: int, start: int, stop: int) -> list[int]:
    numbers: dict[int, None] = {}
    while len(numbers) < count:
        numbers[rng.randrange(start, stop)] = None
    return list(numbers)


def _orthogonal_vectors(draws: int, count: int, width: int, seed: int) -> Tensor:
    """Draw `width - 1` orthonormal vectors, and then ones that are far from all earlier ones.

    The entries of each sum to zero, so the mean that a layer norm subtracts is that of any draw.
    """
    generator = torch.Generator().manual_seed(seed % (1 << 64))
    columns = torch.randn(draws, width, width - 1, generator=generator)
    orthonormal, triangle = torch.linalg.qr(functional.pad(columns, (1, 0), value=1))
    basis: Tensor = (orthonormal * triangle.diagonal(0, 1, 2).sign()[:, None]).mT[:, 1:]
    rows = basis[:, :count]
    while rows.shape[1] < count:
        mixtures = torch.randn(_CANDIDATES, width - 1, generator=generator)
        candidates = functional.normalize(mixtures) @ basis
        farthest = (candidates @ rows.mT).abs().amax(2).argmin(1)
        rows = torch.cat([rows, candidates.take_along_dim(farthest[:, None, None], 1)], 1)
    return rows
