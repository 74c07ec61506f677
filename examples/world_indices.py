"""The stock application of Wieck-Sosa, Haddad and Ramdas: which markets move together?

    python examples/world_indices.py [closes.csv]

The file holds a date column, then one column of daily closes for each index. Without it, the
closes are downloaded. `pip install --group examples` installs what it needs.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import dgcm

TICKERS = {"^GSPC": "sp500", "^FTSE": "ftse100", "^HSI": "hang_seng", "^N225": "nikkei225"}


def load_closes(path: str | Path | None) -> pd.DataFrame:
    if path is not None:
        return pd.read_csv(path, index_col=0, parse_dates=True, date_format="ISO8601").sort_index()
    import yfinance

    closes = yfinance.download(list(TICKERS), start="2021-12-30", end="2025-05-01")["Close"]
    return closes[list(TICKERS)].rename(columns=TICKERS)


def daily_returns(closes: pd.DataFrame) -> pd.DataFrame:
    """Log returns between trading days, interpolated on an exchange's holidays as in the paper."""
    returns = np.log(closes).apply(lambda column: column.dropna().diff())
    return returns.interpolate(limit_area="inside").dropna()


if __name__ == "__main__":
    table = dgcm.independence_table(
        daily_returns(load_closes(sys.argv[1] if sys.argv[1:] else None))
    )
    print(table)
    table.plot().savefig("world_indices.png", dpi=120)
    print("Saved world_indices.png")
