"""Plain-text email over SMTP. An alert's later events are replies to its first."""

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import format_datetime

from fairness_core.errors import InputError
from fairness_core.models.connection import is_loopback
from fairness_core.monitor.config import Email, secret
from fairness_core.monitor.targets.letter import TIMEOUT_SECONDS, Letter, Unreachable

_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def send(target: Email, letter: Letter) -> None:
    password = secret(target.password_env) if target.password_env else None
    if password and target.security == "none" and not is_loopback(target.host):
        raise InputError("Its password would be sent unencrypted.", 'Set security = "starttls" or "tls".')
    try:
        with _connected(target) as server:
            if target.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if password:
                server.login(target.user or target.sender, password)
            server.send_message(_message(target, letter))
    except smtplib.SMTPAuthenticationError:
        raise InputError("It refused the credentials.", "Check the user and the password.") from None
    except (
        smtplib.SMTPResponseException,
        smtplib.SMTPRecipientsRefused,
        smtplib.SMTPNotSupportedError,
    ) as error:
        raise InputError(f"It refused the message: {error}", "Check the target's settings.") from None
    except OSError as error:
        raise Unreachable(f"It could not be reached ({error}).", "It will be tried again.") from None


def _connected(target: Email) -> smtplib.SMTP:
    port = target.port or _PORTS[target.security]
    if target.security == "tls":
        return smtplib.SMTP_SSL(
            target.host, port, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context()
        )
    return smtplib.SMTP(target.host, port, timeout=TIMEOUT_SECONDS)


def _message(target: Email, letter: Letter) -> EmailMessage:
    message = EmailMessage()
    message["From"], message["To"] = target.sender, ", ".join(target.to)
    message["Subject"], message["Date"] = letter.subject(), format_datetime(letter.time)
    message["Message-ID"] = _message_id(letter.id)
    message["Auto-Submitted"] = "auto-generated"
    if letter.id != letter.thread:
        message["In-Reply-To"] = message["References"] = _message_id(letter.thread)
    message.set_content(letter.body, cte="quoted-printable")
    return message


def _message_id(name: str) -> str:
    return f"<{name}@fairness.invalid>"
