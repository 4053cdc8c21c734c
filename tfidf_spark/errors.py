"""What the product raises and warns with."""


class TfidfError(ValueError):
    """Wrong options or input. The message says what to do; the command exits with code 2."""


class TfidfWarning(UserWarning):
    """Something that is allowed, but is probably not what was meant."""


class InvalidTextError(TfidfError):
    """A string column holds bytes that are not UTF-8."""
