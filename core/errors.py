"""The one family of errors that users can act on."""


class NicheCheckError(Exception):
    """Bad input or settings. The message names the cause and the remedy."""


class CancelledError(NicheCheckError):
    """The user stopped the run."""

    def __init__(self) -> None:
        super().__init__("Cancelled. No output was written.")
