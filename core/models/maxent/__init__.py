"""The model of maxent.jar, fitted to many presence sets on one background."""

from .engine import Maxent

__all__ = ["Maxent"]
