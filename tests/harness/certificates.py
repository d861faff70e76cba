"""A throwaway certificate authority, and one certificate, by default for loopback."""

from pathlib import Path

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from tests.harness.ports import HOST


class Certificates:
    """PEM files in `folder`. The one certificate serves as a server's and as a client's."""

    def __init__(self, folder, *, names=(HOST, "localhost"), key_identifier=True):
        self.ca, self.cert, self.key = (Path(folder) / f"{n}.pem" for n in ("ca", "cert", "key"))
        authority = trustme.CA()
        issued = authority.issue_cert(*names)
        authority.cert_pem.write_to_path(self.ca)
        pem = issued.cert_chain_pems[0].bytes()
        self.cert.write_bytes(pem if key_identifier else _without_key_identifier(pem, authority))
        issued.private_key_pem.write_to_path(self.key)


def _without_key_identifier(pem, authority):
    old = x509.load_pem_x509_certificate(pem)
    kept = [e for e in old.extensions if not isinstance(e.value, x509.AuthorityKeyIdentifier)]
    validity = (
        old.not_valid_before_utc.replace(tzinfo=None),
        old.not_valid_after_utc.replace(tzinfo=None),
    )
    new = x509.CertificateBuilder(
        old.issuer, old.subject, old.public_key(), old.serial_number, *validity, kept
    )
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    return new.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
