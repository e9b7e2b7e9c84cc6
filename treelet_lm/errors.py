"""The errors that users are meant to see."""


class InputError(ValueError):
    """Bad input or a failed job. The message gives the place, the cause and the remedy in a line or two."""


class SettingError(InputError):
    """A flag or keyword whose value is wrong whatever the input. A command takes it as bad usage."""
