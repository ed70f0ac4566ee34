"""The one error that the command line shows without a traceback."""


class InputError(Exception):
    """Something that the user gave us, or their set-up, is wrong. The message names the place and the fix."""
