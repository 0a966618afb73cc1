"""How a FHIR server fails. No message holds a URL or the server's words, since either can name a patient."""

from homeward.errors import BusyError


class ServerBusyError(BusyError):
    """The server may answer later."""


class NotSentError(ServerBusyError):
    """It is certain that the server did not act on the request."""


class RefusedError(Exception):
    """Asking again in the same way will not help."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
