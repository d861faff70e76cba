"""A throwaway certificate authority, and one certificate for loopback."""

from pathlib import Path

import trustme

from tests.harness.ports import HOST


class Certificates:
    """PEM files in `folder`. The one certificate serves as a server's and as a client's."""

    def __init__(self, folder):
        self.ca, self.cert, self.key = (Path(folder) / f"{n}.pem" for n in ("ca", "cert", "key"))
        authority = trustme.CA()
        issued = authority.issue_cert(HOST, "localhost")
        authority.cert_pem.write_to_path(self.ca)
        issued.cert_chain_pems[0].write_to_path(self.cert)
        issued.private_key_pem.write_to_path(self.key)
