"""The site's mail server, over SMTP."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

import aiosmtplib

from homeward.errors import BusyError
from homeward.notices import wording
from schemas.escalation import Digest, Security

_TIMEOUT_SECONDS = 20
_PORTS: dict[Security, int] = {"starttls": 587, "tls": 465, "none": 25}


@dataclass(frozen=True)
class MailServer:
    """With `starttls`, a server that does not offer it is sent nothing."""

    host: str
    port: int | None
    security: Security
    ca_file: Path | None
    username: str | None
    password: str | None = field(repr=False)
    sender: str
    console_url: str

    async def send_digest(self, digest: Digest) -> None:
        """One try. Raises BusyError unless the server took it."""
        async with self._session() as smtp:
            await smtp.send_message(self._message(digest), sender=self.sender, recipients=[digest.recipient])

    async def check(self) -> None:
        """Connects and signs in, and sends nothing. Raises BusyError if it cannot."""
        async with self._session() as smtp:
            await smtp.noop()

    def _message(self, digest: Digest) -> EmailMessage:
        message = EmailMessage()
        message["From"] = f"Homeward <{self.sender}>"
        message["To"] = digest.recipient
        message["Subject"] = wording.subject(digest)
        message["Date"] = format_datetime(digest.created_at)
        # The same on every try, so that a mailbox can drop a second copy.
        message["Message-ID"] = f"<{digest.digest_id}@{self.sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"  # RFC 3834: no out-of-office reply.
        message.set_content(wording.body(digest, self.console_url))
        return message

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[aiosmtplib.SMTP]:
        smtp = aiosmtplib.SMTP(
            hostname=self.host,
            port=self.port or _PORTS[self.security],
            username=self.username,
            password=self.password,
            use_tls=self.security == "tls",
            start_tls=self.security == "starttls",
        )
        try:
            tls = ssl.create_default_context(cafile=self.ca_file)
        except OSError:
            raise BusyError("HOMEWARD_SMTP_CA_FILE cannot be read as certificates in PEM") from None
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await smtp.connect(tls_context=tls)
                yield smtp
            # The message has been taken, so a failed goodbye must not send it again.
            with suppress(aiosmtplib.SMTPException, OSError):
                await smtp.quit(timeout=1)
        except (aiosmtplib.SMTPException, OSError) as error:
            raise BusyError(_cause(error)) from None
        finally:
            smtp.close()


def _cause(error: Exception) -> str:
    """Not the server's own words, which quote the address and would be stored by Temporal."""
    if isinstance(error, aiosmtplib.SMTPAuthenticationError):
        return "the mail server refused the user name or the password"
    if isinstance(error, aiosmtplib.SMTPRecipientsRefused):
        return "the mail server refused the recipient"
    if isinstance(error, aiosmtplib.SMTPResponseException):
        return f"the mail server answered {error.code}"
    if isinstance(error, ssl.SSLError) or isinstance(error.__cause__, ssl.SSLError):
        return "TLS with the mail server failed, or its certificate is not trusted"
    if isinstance(error, OSError):
        return "the mail server could not be reached, or did not answer"
    return "the mail server does not offer STARTTLS, or a way to sign in"
