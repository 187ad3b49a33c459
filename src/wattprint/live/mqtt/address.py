"""Where a broker is, and how to be let in."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wattprint.errors import WattprintError, option
from wattprint.io.tables.options import PathLike

PASSWORD_VARIABLE = "WATTPRINT_MQTT_PASSWORD"
_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    user: str | None
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None


def parse_address(
    broker: str, *, password_file: PathLike | None = None, ca_file: PathLike | None = None
) -> Address:
    """Read ``mqtt://[user@]host[:port]``, or ``mqtts://`` for TLS, which is always verified."""
    # No part of a faulty address is repeated, since a password may be in it.
    try:
        url = urlsplit(broker if "://" in broker else f"mqtt://{broker}")
        default_port = _DEFAULT_PORTS[url.scheme]
        port = url.port or default_port
    except (ValueError, KeyError):
        raise WattprintError(
            f"{option('broker')} is no address; write it like mqtts://user@host:8883."
        ) from None
    has_more = url.password is not None or url.path.strip("/") or url.query or url.fragment
    if has_more or not url.hostname:
        raise WattprintError(
            f"{option('broker')} takes only a user, a host and a port; "
            f"put a password in {PASSWORD_VARIABLE} or {option('password_file')}."
        )
    password = _read_password(password_file)
    if password_file and not url.username:
        raise WattprintError(
            f"A password needs a user; write {option('broker')} like mqtts://user@host."
        )
    if ca_file and url.scheme != "mqtts":
        raise WattprintError(
            f"{option('ca_file')} is for TLS; start {option('broker')} with mqtts://."
        )
    return Address(
        host=url.hostname,
        port=port,
        user=unquote(url.username) if url.username else None,
        password=password,
        tls=_verifying_context(ca_file) if url.scheme == "mqtts" else None,
    )


def _read_password(path: PathLike | None) -> str | None:
    if path is None:
        return os.environ.get(PASSWORD_VARIABLE)
    try:
        return Path(path).read_text("utf-8").rstrip("\r\n")
    except (OSError, UnicodeError):
        # A decoding error holds the file's bytes.
        raise WattprintError(f"Cannot read {path}; check {option('password_file')}.") from None


def _verifying_context(ca_file: PathLike | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise WattprintError(
            f"Cannot read certificates from {ca_file}; check {option('ca_file')}."
        ) from error
