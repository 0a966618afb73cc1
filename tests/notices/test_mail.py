"""Email, against a real SMTP server."""

from datetime import UTC, datetime

import pytest

from homeward.errors import BusyError, InputError
from schemas.escalation import Digest
from tests.mail_server import mail_server
from workers import messaging
from workers.settings import Settings, read_settings

DIGEST = Digest(
    digest_id="abc",
    channel="email",
    recipient="ward@hospital.test",
    waiting={"overdue_item": 3, "urgent_concern": 1},
    new={"urgent_concern": 1},
    created_at=datetime(2026, 3, 2, 9, tzinfo=UTC),
    tries=1,
)
BODY = """\
Urgent concerns: 1 (1 new)
https://homeward.test/worklist?view=clinician

Overdue items: 3
https://homeward.test/worklist?view=overdue

This message names no patient. Sign in to see who is waiting.
"""
WHOLE = {
    "smtp_host": "127.0.0.1",
    "email_from": "homeward@hospital.test",
    "email_to": "desk@hospital.test",
    "public_url": "https://homeward.test",
}


def client(mailbox, **changed):
    return messaging.mail_server(Settings(**WHOLE | mailbox.settings | changed))


@pytest.mark.parametrize("security", ["starttls", "tls", "none"])
async def test_a_digest_is_counts_and_links(tmp_path, security):
    async with mail_server(tmp_path, security) as mailbox:
        await client(mailbox).check()
        await client(mailbox).send_digest(DIGEST)
    (message,) = mailbox.to("ward@hospital.test")
    assert message["Subject"] == "Urgent: 4 things need you in Homeward"
    assert message["Message-ID"] == "<abc@hospital.test>"
    assert message.get_content().replace("\r\n", "\n") == BODY


@pytest.mark.parametrize(
    ("security", "changed", "why"),
    [
        ("none", {"smtp_security": "starttls"}, "does not offer STARTTLS"),
        ("starttls", {"smtp_ca_file": None}, "certificate is not trusted"),
        ("tls", {"smtp_ca_file": __file__}, "SMTP_CA_FILE cannot be read"),
        ("tls", {"smtp_ca_file": None}, "certificate is not trusted"),
        ("starttls", {"smtp_password": "another"}, "refused the user name or the password"),
        ("starttls", {"smtp_username": None, "smtp_password": None}, "answered 530"),
    ],
)
async def test_nothing_is_sent_where_the_connection_is_not_as_it_was_set(tmp_path, security, changed, why):
    async with mail_server(tmp_path, security) as mailbox:
        with pytest.raises(BusyError, match=why):
            await client(mailbox, **changed).send_digest(DIGEST)
    assert mailbox.messages == []


@pytest.mark.parametrize(
    ("changed", "why"),
    [
        ({"email_from": "a@h.test\nBcc: b@h.test"}, "one plain email address"),
        ({"email_to": "a@h.test, Ward <b@h.test>"}, "one plain email address"),
        ({"smtp_host": "mail.test:587"}, "smtp-host"),
        ({"smtp_host": "m" * 64 + ".test"}, "smtp-host"),
        ({"smtp_host": "https://mail.test"}, "smtp-host"),
        ({"email_to": None}, "needs HOMEWARD_EMAIL_TO"),
        ({"public_url": None}, "needs HOMEWARD_PUBLIC_URL"),
        ({"smtp_username": "homeward"}, "needs HOMEWARD_SMTP_PASSWORD"),
        ({"smtp_username": "homeward", "smtp_password": "x", "smtp_security": "none"}, "only sent over TLS"),
    ],
)
def test_settings_that_would_reach_nobody_or_leak_are_refused(changed, why):
    with pytest.raises(InputError, match=why):
        read_settings(**WHOLE | changed)
