"""Starting the station: on this computer alone, or for a tablet over TLS with a token."""

from __future__ import annotations

import io
import ipaddress
import logging
import os
import re
import secrets
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from inktrace.errors import InktraceError, UsageError, require_extra
from inktrace.files import PathLike

if TYPE_CHECKING:
    from inktrace.model import Model

log = logging.getLogger("inktrace")


def serve(
    cohort: PathLike,
    model: Model | PathLike | None = None,
    *,
    protocol: PathLike | None = None,
    port: int = 8000,
    network: str | None = None,
    certificate: PathLike | None = None,
    key: PathLike | None = None,
) -> None:
    """Record into the folder `cohort` until interrupted. The address is printed once it can be opened.

    Parameters
    ----------
    cohort : path
        The folder, which is made if it is new.
    model : Model or path, optional
        Gives a report on each person.
    protocol : str or path, optional
        A protocol's name or file. By default the folder's own, or else "spiral".
    port : int
        0 takes any free port.
    network : str, optional
        This computer's name or address as a tablet sees it.
    certificate, key : path, optional
        The PEM files that `network` needs. If neither exists, a self-signed pair is made.
    """
    require_extra("station", "The recording station")
    import uvicorn

    from inktrace.station.app import LOOPBACK, create_app
    from inktrace.station.setup import open_folder, reporter

    token = _token(network, certificate, key)
    with _listen(network or LOOPBACK[0], port) as listener:
        folder = open_folder(cohort, protocol)
        report = None if model is None else reporter(folder, model)
        if network and certificate and key:
            _make_if_new(network, Path(certificate), Path(key))
        hosts = (f"[{network}]" if ":" in network else network.lower(),) if network else LOOPBACK
        address = f"{hosts[0]}:{listener.getsockname()[1]}"
        link = f"https://{address}/?token={token}" if token else f"http://{address}/"
        config = uvicorn.Config(
            create_app(folder, report, hosts, token, link if token else None),
            ssl_certfile=certificate and str(certificate),
            ssl_keyfile=key and str(key),
            # An access log would hold participant codes and the token.
            access_log=False,
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=5,
        )
        try:
            config.load()
        except OSError as error:
            raise InktraceError(
                f"{certificate} and {key}: are not a certificate and its key ({error.strerror}). "
                "Give two PEM files, or two new names to have a pair made."
            ) from None
        log.info("Recording “%s” into %s. Ctrl+C stops. Open:", folder.protocol.title, cohort)
        print(link, flush=True)
        if token:
            _print_qr_code(link)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _make_if_new(network: str, certificate: Path, key: Path) -> None:
    if certificate.resolve() != key.resolve() and not (certificate.exists() or key.exists()):
        from inktrace.station.certificate import VALID_DAYS, make_certificate

        make_certificate(network, certificate, key)
        log.warning(
            "Made the self-signed certificate %s for %s, valid for %d days. Install it on the tablet, "
            "and keep %s secret.",
            *(certificate, network, VALID_DAYS, key),
        )


def _print_qr_code(link: str) -> None:
    import segno

    # The compact form draws its light squares, so a terminal's own colours could turn it inside out.
    white_on_black, plain = ("\x1b[97;40m", "\x1b[0m") if sys.stderr.isatty() else ("", "")
    drawn = io.StringIO()
    segno.make_qr(link).terminal(drawn, compact=True)
    for line in drawn.getvalue().splitlines():
        print(white_on_black + line + plain, file=sys.stderr)


def _token(network: str | None, certificate: PathLike | None, key: PathLike | None) -> str | None:
    if not (network or certificate or key):
        return None
    if not (network and certificate and key):
        raise UsageError(
            "Serving a tablet needs all of --network, --certificate and --key: participants' data must not "
            "cross a network unencrypted, and browsers give a pen's full rate only over TLS."
        )
    with suppress(ValueError):
        if ipaddress.ip_address(network).is_unspecified:
            raise UsageError(f"--network needs the address that the tablet will open, not {network}.")
    token = os.environ.get("INKTRACE_TOKEN") or secrets.token_urlsafe(16)
    if not re.fullmatch(r"[A-Za-z0-9_-]{16,200}", token):
        raise UsageError(
            "INKTRACE_TOKEN must be 16 to 200 letters, digits, - or _. Unset it for a random one."
        )
    return token


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InktraceError(
            f"Cannot listen at {host}, port {port}: {(error.strerror or '').partition(' (')[0]}. "
            "Choose another --port, and give --network only an address of this computer."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
