"""Whether each factor can be trusted, and why not. Nothing else writes a verdict."""

from .diagnostics import VERDICTS, Diagnostics, VerdictWarning, messages

__all__ = ["VERDICTS", "Diagnostics", "VerdictWarning", "messages"]
