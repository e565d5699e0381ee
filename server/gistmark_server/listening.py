"""Open the ports, with TLS wherever a stranger could listen in."""

import socket
import ssl

import grpc

from gistmark_jobs.errors import StartupError
from gistmark_jobs.settings import Settings


def check_tls(settings: Settings) -> None:
    if settings.is_exposed and not (settings.tls_cert or settings.behind_tls_proxy):
        raise StartupError(
            f"Listening on {settings.public_url or settings.host} needs TLS. Set GISTMARK_TLS_CERT "
            "and GISTMARK_TLS_KEY, or GISTMARK_BEHIND_TLS_PROXY=true if a proxy provides it."
        )
    if settings.tls_cert:
        # gRPC would report a bad file only as a port that it cannot open.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
            if settings.tls_client_ca:
                context.load_verify_locations(settings.tls_client_ca)
        except OSError as error:
            raise StartupError(
                f"The TLS files must be PEM, with an unencrypted key that fits ({error})."
            ) from error


def address(settings: Settings, port: int) -> str:
    return f"[{settings.host}]:{port}" if ":" in settings.host else f"{settings.host}:{port}"


def listen_for_grpc(server: grpc.aio.Server, settings: Settings) -> str:
    wanted, cert, key = address(settings, settings.port), settings.tls_cert, settings.tls_key
    try:
        if not (cert and key):
            return address(settings, server.add_insecure_port(wanted))
        authority = settings.tls_client_ca.read_bytes() if settings.tls_client_ca else None
        credentials = grpc.ssl_server_credentials(
            [(key.read_bytes(), cert.read_bytes())], authority, require_client_auth=bool(authority)
        )
        return address(settings, server.add_secure_port(wanted, credentials))
    except RuntimeError:
        raise StartupError(
            f"Cannot listen on port {settings.port}. Choose another with --port."
        ) from None


def listen_for_http(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.http_port), family=family)
    except OSError as error:
        raise StartupError(
            f"Cannot listen on port {settings.http_port} ({error.strerror}). "
            "Choose another with --http-port."
        ) from None
