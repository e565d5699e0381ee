"""How a client's connection is encrypted."""

import ipaddress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import grpc

File = str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Tls:
    """PEM files. Without `ca`, public authorities are trusted. The others are for mutual TLS."""

    ca: File | None = None
    cert: File | None = None
    key: File | None = None


def credentials(address: str, tls: Tls | bool | None) -> grpc.ChannelCredentials | None:
    """Unless told otherwise, only loopback goes unencrypted."""
    if tls is False or (tls is None and _is_loopback(address)):
        return None
    files = tls if isinstance(tls, Tls) else Tls()
    if bool(files.cert) != bool(files.key):
        raise ValueError("Mutual TLS needs both a certificate and its key.")
    ca, key, cert = (Path(f).read_bytes() if f else None for f in (files.ca, files.key, files.cert))
    return grpc.ssl_channel_credentials(ca, key, cert)


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
