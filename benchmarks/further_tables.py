"""Tables beyond the shared ones, so that accuracy is not tuned to those: scikit-learn's, and generated."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pyarrow as pa
from sklearn import datasets

TARGET = "label"


def table_of(cells: np.ndarray, labels: np.ndarray, as_categories: bool = False) -> pa.Table:
    columns = [np.char.add("v", column.astype(str)) if as_categories else column for column in cells.T]
    named = {f"x{place:02}": column for place, column in enumerate(columns)}
    return pa.table(named | {TARGET: np.char.add("c", labels.astype(str))})


def drawn(log_odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return (random.logistic(size=len(log_odds)) < log_odds).astype(int)


def tic_tac_toe() -> pa.Table:
    """Every board on which a game can end, and whether the first player won."""
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    boards = np.array(list(product(range(3), repeat=9)))
    first, second = ((boards[:, lines] == player).all(axis=2).any(axis=1) for player in (1, 2))
    lead = (boards == 1).sum(axis=1) - (boards == 2).sum(axis=1)
    is_end = ~second & (lead == 1) & (first | (boards > 0).all(axis=1)) | second & ~first & (lead == 0)
    return table_of(boards[is_end], first[is_end], as_categories=True)


def car_rules() -> pa.Table:
    """A hierarchy of exact rules over six ordered categories."""
    cells = np.array(list(product(range(4), range(4), range(4), range(3), range(3), range(3))))
    price, upkeep, doors, seats, boot, safety = cells.T
    value = np.digitize(price + upkeep + (np.minimum(price, upkeep) > 1), [2, 4, 6])
    comfort = np.where(seats == 0, 0, np.digitize(np.minimum(doors, 2) + 2 * boot + seats, [2, 5]))
    quality = np.where((safety == 0) | (comfort == 0), 0, comfort + safety - 1)
    grade = np.where((value == 0) | (quality == 0), 0, np.clip(value + quality - 2, 0, 3))
    return table_of(cells, grade, as_categories=True)


def decision_list() -> pa.Table:
    """Twelve overlapping rules of up to four conditions on 30 flags, where the first that fits decides."""
    random = np.random.default_rng(1)
    flags = (random.random((3200, 30)) < random.uniform(0.15, 0.6, 30)).astype(int)
    labels = np.zeros(len(flags), int)
    for rule in range(12):
        columns = random.choice(20, random.integers(2, 5), replace=False)
        labels[(flags[:, columns] == flags[rule, columns]).all(axis=1)] = rule % 2
    return table_of(flags, labels, as_categories=True)


def balance_scale() -> pa.Table:
    cells = np.array(list(product(range(1, 6), repeat=4)))
    return table_of(cells, np.sign(cells[:, 0] * cells[:, 1] - cells[:, 2] * cells[:, 3]))


def waveform() -> pa.Table:
    """Noisy mixtures of two out of three triangular waves, and 19 columns of noise."""
    random = np.random.default_rng(2)
    waves = np.maximum(6 - np.abs(np.arange(40) - np.array([[6], [10], [14]])), 0)
    labels, share = random.integers(3, size=5000), random.random((5000, 1))
    cells = share * waves[labels] + (1 - share) * waves[(labels + 1) % 3] + random.normal(size=(5000, 40))
    return table_of(cells.round(2), labels)


def led() -> pa.Table:
    """A seven-segment digit with a tenth of its segments wrong, and 17 flags of noise."""
    random = np.random.default_rng(3)
    shapes = np.array([0x77, 0x12, 0x5D, 0x5B, 0x3A, 0x6B, 0x6F, 0x52, 0x7F, 0x7B])
    labels = random.integers(10, size=3000)
    lit = (shapes[labels, None] >> np.arange(7) & 1) ^ (random.random((3000, 7)) < 0.1)
    return table_of(np.hstack([lit, random.integers(2, size=(3000, 17))]), labels)


def parity() -> pa.Table:
    """The parity of three flags among ten, wrong in one row of twenty."""
    random = np.random.default_rng(4)
    flags = random.integers(2, size=(2000, 10))
    return table_of(flags, (flags[:, :3].sum(axis=1) + (random.random(2000) < 0.05)) % 2)


def clusters(rows: int, columns: int, classes: int, each: int, spread: float) -> pa.Table:
    """Each class is several flat Gaussian clusters, seen through a bent map and cut to 16 levels."""
    random = np.random.default_rng(columns)
    cluster, hidden = random.integers(classes * each, size=rows), min(columns, 8)
    centres = random.normal(size=(classes, 1, hidden)) + random.normal(size=(classes, each, hidden))
    shapes = random.normal(size=(classes * each, hidden, 4)) * spread / 2
    points = (
        centres.reshape(-1, hidden)[cluster] + (shapes[cluster] @ random.normal(size=(rows, 4, 1)))[..., 0]
    )
    seen = np.tanh(points @ random.normal(size=(hidden, columns)) / 6) + random.normal(
        0, 0.08, (rows, columns)
    )
    return table_of(np.rint(7.5 + 7.5 * seen).clip(0, 15), cluster // each)


def correlated_gaussians() -> pa.Table:
    """Four classes that share a few strong factors, and differ slightly in mean and covariance."""
    random = np.random.default_rng(5)
    labels = random.integers(4, size=900)
    shapes = random.normal(size=(18, 18)) * 0.7 ** np.arange(18) + 0.05 * random.normal(size=(4, 18, 18))
    cells = (shapes[labels] @ random.normal(size=(900, 18, 1)))[..., 0] + 0.12 * random.normal(size=(4, 18))[
        labels
    ]
    return table_of(cells + 0.1 * random.normal(size=cells.shape), labels)


def thresholds() -> pa.Table:
    """A rare diagnosis from sharp limits on skewed measurements with gaps."""
    random = np.random.default_rng(6)
    levels, flags = np.exp(random.normal(size=(3800, 6))).round(2), random.random((3800, 12)) < 0.15
    levels[random.random(levels.shape) < 0.08] = np.nan
    is_ill = (levels[:, 0] > 3.1) & ~flags[:, 0] & ~(levels[:, 2] > 4)
    labels = np.where(random.random(3800) < 0.003, 1, is_ill * (1 + (levels[:, 1] < 0.6)))
    return table_of(np.hstack([levels, flags]), labels)


def friedman() -> pa.Table:
    cells, height = datasets.make_friedman1(4000, noise=1, random_state=0)
    return table_of(cells, height > 14)


def weak_signal() -> pa.Table:
    random = np.random.default_rng(7)
    cells = random.normal(size=(800, 12))
    return table_of(cells, drawn(cells[:, 0] + 0.5 * np.abs(cells[:, 1]) + 0.4 * cells[:, 2] - 1, random))


def diabetes() -> pa.Table:
    cells, progress = datasets.load_diabetes(return_X_y=True)
    return table_of(cells, progress > 140)


def noise(rows: int) -> pa.Table:
    """200 columns that say nothing."""
    random = np.random.default_rng(rows)
    return table_of(random.normal(size=(rows, 200)), random.integers(2, size=rows))


def shifted(rows: int, categories: list[int], numbers: int, classes: int, seed: int) -> pa.Table:
    """Categories of these sizes, and numbers, each a little different in each class. Made to be timed."""
    effects, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    labels = random.integers(classes, size=rows)
    columns = {TARGET: labels}
    for place, size in enumerate(categories):
        usual = effects.integers(size, size=(classes, size))[
            labels, random.integers(size // 4 + 1, size=rows)
        ]
        columns[f"c{place}"] = np.where(random.random(rows) < 0.15, usual, random.integers(size, size=rows))
    for place in range(numbers):
        columns[f"n{place}"] = random.normal(size=rows) + effects.normal(0, 0.3, classes)[labels]
    return pa.table(columns)


FURTHER_TABLES: dict[str, Callable[[], pa.Table]] = {
    "iris": lambda: table_of(*datasets.load_iris(return_X_y=True)),
    "wine": lambda: table_of(*datasets.load_wine(return_X_y=True)),
    "breast_cancer": lambda: table_of(*datasets.load_breast_cancer(return_X_y=True)),
    "digits": lambda: table_of(*datasets.load_digits(return_X_y=True)),
    "diabetes": diabetes,
    "tic_tac_toe": tic_tac_toe,
    "car_rules": car_rules,
    "decision_list": decision_list,
    "balance_scale": balance_scale,
    "waveform": waveform,
    "led": led,
    "parity": parity,
    "correlated_gaussians": correlated_gaussians,
    "thresholds": thresholds,
    "friedman": friedman,
    "weak_signal": weak_signal,
    "clusters_2": lambda: clusters(5400, 5, 2, 12, 0.7),
    "clusters_11": lambda: clusters(1000, 10, 11, 4, 0.5),
    "clusters_26": lambda: clusters(20_000, 16, 26, 6, 0.7),
}
