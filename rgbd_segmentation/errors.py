"""The errors that the package raises on purpose. Each message names its cause."""


class Error(Exception):
    """Base of every error that is the input's fault and not a bug."""


class SettingError(Error, ValueError):
    """A setting is unknown, of the wrong type or out of range."""


class FrameError(Error, ValueError):
    """An image or a calibration cannot be used."""


class ModelError(Error, ValueError):
    """A model file is missing, damaged or too new."""


class BagError(Error):
    """A recording cannot be read or written."""


class NoDepthWarning(UserWarning):
    """A depth image holds no measurement at all."""
