"""A self-signed certificate for the station, since Windows comes with no program that makes one."""

from __future__ import annotations

import ipaddress
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from inktrace.errors import InktraceError
from inktrace.files import write_atomically

VALID_DAYS = 365


def make_certificate(address: str, certificate: Path, key: Path) -> None:
    """Write two new PEM files. An iPad offers to trust only a certificate that is its own authority."""
    try:
        own: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(address))
    except ValueError:
        own = x509.DNSName(address.encode("idna").decode())
    secret, now = rsa.generate_private_key(65537, 2048), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=inktrace")
    signed = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(secret.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))  # The tablet's clock may be behind.
        .not_valid_after(now + timedelta(days=VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName([own]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(secret.public_key()), critical=False)
        .sign(secret, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    try:
        with open(key, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(
                secret.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
            )
    except OSError as error:
        raise InktraceError(f"{key}: cannot be written ({error.strerror}). Choose another --key.") from None
    try:
        write_atomically(certificate, signed.public_bytes(pem))
    except InktraceError:
        key.unlink()
        raise
