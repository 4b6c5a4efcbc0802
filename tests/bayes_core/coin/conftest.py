import pyarrow.csv
import pytest

from tallyflow.bayes_core.cells.block import Block
from tallyflow.bayes_core.coin import UNIFORM, CoinTally, count_flips, fit_coin


@pytest.fixture
def fit_published(datasets):
    """Fits a coin to a public data set with known answers."""

    def fit(name, layout, prior=UNIFORM):
        batches = pyarrow.csv.read_csv(datasets / "rates" / name).to_batches()
        tally = CoinTally.sum([count_flips(Block(batch), layout) for batch in batches], layout)
        return fit_coin(tally, layout, prior)

    return fit
