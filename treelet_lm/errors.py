"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or a failed job. The message gives the place, the cause and the remedy in a line or two."""
