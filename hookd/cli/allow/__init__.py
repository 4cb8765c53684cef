"""`hookctl allow`, and the proposal that it shares with the live screen."""

from hookd.cli.allow.command import app
from hookd.cli.allow.proposal import Proposal, propose

__all__ = ["Proposal", "app", "propose"]
