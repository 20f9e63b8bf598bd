"""Earlier names of what `account.py` defines, kept for programs that import them."""

from .account import MAX_UNSCORED_IN_A_ROW, Summary
from .account import RunAccount as Ledger

__all__ = ["MAX_UNSCORED_IN_A_ROW", "Ledger", "Summary"]
