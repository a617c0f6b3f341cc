"""The Legal-Gated Attention Network as a Flax module."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from lgan_jax.errors import UserError
from lgan_jax.networks import encodings, fold
from lgan_jax.networks.matmul import Product, matmul
from lgan_jax.networks.network import Attribution, log_or_minus_infinity


class LGAN(nn.Module):
    """Maps `(features [..., d], mask [..., actions])` to log scores, `-inf` where the mask is 0.

    The mask is boolean, or a soft gate in [0, 1]. Boolean features take the fast path.

    Attributes:
      d_model: The size of queries and keys.
      heads: The number of heads, which must divide `d_model`.
      d_pos: The size of the positional encoding.
      encoding: "1d", "3d" or "learned".
      grid: `(planes, rows, cols)` of the leading features, for the 3D encoding.
      base: The sinusoids' base. By default twice the number of features.
      learn_head_weights: Combine heads by learned convex weights, not by their mean.
      epsilon: What is added to each legal action's score.
      signed: Attend separately to the positive and negative parts of features.
      real: Which features can be other than 0 or 1. By default all, unless they are boolean.
      critic: Add the parameters that `value` needs.
      product: Multiplies boolean features by the folded table.
      negative: Whether attention can meet a negative value. If not, gradients cost less.
    """

    d_model: int = 512
    heads: int = 4
    d_pos: int = 24
    encoding: str = "1d"
    grid: tuple[int, int, int] | None = None
    base: float | None = None
    learn_head_weights: bool = False
    epsilon: float = 1e-3
    signed: bool = False
    real: tuple[int, ...] | None = None
    critic: bool = False
    product: Product = matmul
    negative: bool = True

    def __call__(self, features: Array, mask: Array) -> Array:
        """Q-values or logits, `[..., actions]`."""
        return log_or_minus_infinity(self.scores(features, mask))

    def scores(self, features: Array, mask: Array, folded: fold.Folded | None = None) -> Array:
        """The paper's z, `[..., actions]`. Pass `folded` to reuse it while parameters stand."""
        folded = folded or self.prepare(features.shape[-1], mask.shape[-1])
        evidence = fold.evidence(folded, self._states(features), self._real(features), self.product)
        return mask * self._score(evidence, features).reshape(*features.shape[:-1], -1)

    def score_of(self, features: Array, mask: Array, actions: Array) -> Array:
        """The z of one legal action in each state, `[batch]`."""
        weights = self.weights(features.shape[-1], mask.shape[-1])
        states, real = self._states(features), self._real(features)
        return self._score(fold.evidence_for(weights, states, actions, real), features)

    def value(self, features: Array, mask: Array) -> Array:
        """The paper's critic, `[...]`."""
        weights = self.weights(features.shape[-1], mask.shape[-1])
        w1, w2 = (self.variables["params"][name] for name in ("w1", "w2"))
        return fold.value(weights, self._states(features), w1, w2).reshape(features.shape[:-1])

    def attribute(
        self, features: Array, mask: Array, folded: fold.Folded | None = None
    ) -> Attribution:
        """Splits one state's scores into the part of each feature, and epsilon."""
        folded = folded or self.prepare(len(features), len(mask))
        parts = fold.contributions(folded, self._states(features)[0], self._real(features))
        by_channel = (mask[:, None] * parts).reshape(len(mask), -1, len(features))
        return Attribution(by_channel.swapaxes(0, 1), mask * self.epsilon)

    def prepare(self, num_features: int, num_actions: int) -> fold.Folded:
        """Folds the parameters into the table that `scores` reads."""
        return fold.fold(self.weights(num_features, num_actions))

    @nn.compact
    def weights(self, num_features: int, num_actions: int) -> fold.Weights:
        if self.d_model % self.heads:
            raise UserError(f"heads ({self.heads}) must divide d_model ({self.d_model}).")
        normal, zeros = nn.initializers.normal, nn.initializers.zeros
        embeddings = self.param("embeddings", normal(0.1), (num_actions, self.d_model))
        projection = self.param("key_projection", normal(0.2), (1 + self.d_pos, self.d_model))
        positions = self._positions(num_features)
        head_weights = jnp.full(self.heads, 1 / self.heads)
        if self.learn_head_weights:
            # Convex weights keep attention non-negative, and so the attribution exact.
            head_weights = nn.softmax(self.param("head_logits", zeros, (self.heads,)))
        if self.critic:
            self.param("w1", normal(self.d_model**-0.5), (self.d_model,))
            self.param("w2", normal(0.01), (len(positions),))
        return fold.Weights(embeddings, projection, positions, head_weights)

    def _score(self, evidence: Array, features: Array) -> Array:
        if self.negative and self._real(features):
            return nn.relu(evidence) + self.epsilon
        # Only rounding can make it negative, and this ReLU's derivative needs no forward pass.
        return evidence + jax.lax.stop_gradient(nn.relu(-evidence)) + self.epsilon

    def _positions(self, num_features: int) -> Array:
        channels = 1 + self.signed
        count = channels * num_features
        base = self.base or 2 * count
        match self.encoding:
            case "1d":
                return jnp.asarray(encodings.encode_1d(count, self.d_pos, base))
            case "3d":
                table = encodings.encode_3d(num_features, self.d_pos, base, self.grid, channels)
                return jnp.asarray(table)
            case "learned":
                # With the variance of a sinusoid.
                initial = nn.initializers.normal(0.5**0.5)
                return self.param("positions", initial, (count, self.d_pos))
        raise UserError(f"encoding must be 1d, 3d or learned, not {self.encoding!r}.")

    def _states(self, features: Array) -> Array:
        """The vectors that are attended to, `[batch, channels * d]`."""
        states = jnp.asarray(features, jnp.float32).reshape(-1, features.shape[-1])
        return jnp.hstack([nn.relu(states), nn.relu(-states)]) if self.signed else states

    def _real(self, features: Array) -> tuple[int, ...]:
        size = features.shape[-1]
        real = self.real
        if real is None:
            real = () if features.dtype == jnp.bool_ else tuple(range(size))
        return real + tuple(size + index for index in real) if self.signed else real
