"""The Gaussian process that guides a search. The only module that uses scikit-optimize."""

import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from skopt.acquisition import gaussian_ei
from skopt.learning import GaussianProcessRegressor
from skopt.learning.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from ...arrays import FloatArray
from .space import Dimension, Hyperparameters, Method, create_hyperparameters
from .trial import CostSurface

SearchSpace = Mapping[Method, Sequence[Dimension]]

_CANDIDATE_COUNT = 1000
_MAX_RETRIES = 5
_GRID_SIZE = 16


class Surrogate:
    """A model of cost given hyperparameters, with an ARD Matérn 5/2 kernel and fitted noise."""

    def __init__(
        self,
        space: SearchSpace,
        evaluated_params: Sequence[Hyperparameters],
        costs: Sequence[float],
    ) -> None:
        self._space = space
        self._dimensions = list(
            dict.fromkeys(dimension for method in space for dimension in space[method])
        )
        self._evaluated_params = evaluated_params
        self._x = self._encode(evaluated_params)
        # Costs are capped, so that outliers do not mask the differences among good trials.
        # The cap is also the prior mean, because most hyperparameters perform poorly.
        min_cost = min(costs)
        self._cost_scale = 4 * (float(np.median(costs)) - min_cost) or max(costs) - min_cost or 1e-3
        self._max_cost = min_cost + self._cost_scale
        self._y = (np.minimum(costs, self._max_cost) - self._max_cost) / self._cost_scale
        matern = Matern(np.ones(self._x.shape[1]), (0.25, 5.0), nu=2.5)
        kernel = ConstantKernel(0.3, (0.05, 2.0)) * matern + WhiteKernel(0.003, (0.0005, 0.2))
        self._process = GaussianProcessRegressor(
            kernel, noise="gaussian", optimizer=_optimize_kernel
        )
        with warnings.catch_warnings():
            # With few observations, a length scale often converges to its bound.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._process.fit(self._x, self._y)

    def predict_evaluated(self) -> FloatArray:
        """Return the (trials,) posterior mean cost of the evaluated hyperparameters."""
        return self._predict_cost(self._x)

    def propose_next(self, methods: Sequence[Method], rng: np.random.Generator) -> Hyperparameters:
        """Return the candidate among `methods` with the highest *expected improvement plus*.

        If its posterior deviation is below half the noise, the search is overexploiting. The kernel
        is then inflated to favor exploration, and the candidate is selected again.
        """
        method_mask = [params.method in methods for params in self._evaluated_params]
        target = self._process.predict(self._x)[method_mask].min(initial=0)
        positions = [rng.random((_CANDIDATE_COUNT, len(self._space[method]))) for method in methods]
        candidates = np.vstack(list(map(self._encode_positions, methods, positions, strict=True)))
        process = self._process
        for retry in range(_MAX_RETRIES + 1):
            if retry:
                process = self._fit_inflated_process(len(self._y) * 10.0 ** (retry - 1))
            best = int(gaussian_ei(candidates, process, y_opt=target, xi=0.0).argmax())
            deviation = self._process.predict(candidates[[best]], return_std=True)[1][0]
            if deviation >= np.sqrt(self._process.noise_) / 2:
                break
        method_index, row = divmod(best, _CANDIDATE_COUNT)
        return create_hyperparameters(
            methods[method_index],
            self._space[methods[method_index]],
            positions[method_index][row].tolist(),
        )

    def predict_surface(self, params: Hyperparameters) -> CostSurface:
        """Return the posterior mean over the first two dimensions, with the rest as in `params`."""
        dimensions = self._space[params.method]
        steps = np.linspace(0, 1, _GRID_SIZE)
        positions = np.tile(self._get_positions(params), (_GRID_SIZE**2, 1))
        positions[:, 0], positions[:, 1] = np.tile(steps, _GRID_SIZE), steps.repeat(_GRID_SIZE)
        x_dimension, y_dimension = dimensions[:2]
        return CostSurface(
            x_dimension=x_dimension,
            y_dimension=y_dimension,
            x_values=np.geomspace(x_dimension.low, x_dimension.high, _GRID_SIZE),
            y_values=np.geomspace(y_dimension.low, y_dimension.high, _GRID_SIZE),
            cost=self._predict_cost(self._encode_positions(params.method, positions)).reshape(
                _GRID_SIZE, _GRID_SIZE
            ),
        )

    def _predict_cost(self, x: FloatArray) -> FloatArray:
        return np.asarray(
            self._max_cost + self._cost_scale * self._process.predict(x), dtype=np.float64
        )

    def _fit_inflated_process(self, factor: float) -> GaussianProcessRegressor:
        kernel = ConstantKernel(factor) * self._process.kernel_.k1
        process = GaussianProcessRegressor(kernel, alpha=self._process.noise_, optimizer=None)
        return process.fit(self._x, self._y)

    def _get_positions(self, params: Hyperparameters) -> FloatArray:
        return np.array(
            [[dimension.get_position(params) for dimension in self._space[params.method]]]
        )

    def _encode(self, evaluated_params: Sequence[Hyperparameters]) -> FloatArray:
        return np.vstack(
            [
                self._encode_positions(params.method, self._get_positions(params))
                for params in evaluated_params
            ]
        )

    def _encode_positions(self, method: Method, positions: FloatArray) -> FloatArray:
        """Return a one-hot method and each dimension's position; ½ for unused dimensions."""
        coordinates = np.full((len(positions), len(self._dimensions)), 0.5)
        coordinates[:, [self._dimensions.index(dimension) for dimension in self._space[method]]] = (
            positions
        )
        indicators = np.tile([other is method for other in self._space], (len(positions), 1))
        return np.hstack([indicators, coordinates])


def _optimize_kernel(
    objective: Callable[[FloatArray], tuple[float, FloatArray]],
    start: FloatArray,
    bounds: FloatArray,
) -> tuple[FloatArray, float]:
    """Run a few L-BFGS iterations only: tens of trials cannot determine the kernel precisely."""
    options = {"maxiter": 8}
    result = minimize(objective, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options)
    return result.x, result.fun
