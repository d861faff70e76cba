"""How a Redis is locked, in the three spellings that must agree: server, client and URL."""

import re
import ssl
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from tests.harness.certificates import Certificates
from tests.harness.project import ROOT

_RULE = re.search(r">PASSWORD (.*)", (ROOT / "docs/redis.md").read_text())[1]


@dataclass(frozen=True, kw_only=True)
class Access:
    """With a `user`, workers get an ACL user that has the manual's rule, for `prefix`. Tests
    keep the default user.
    With `tls`, Redis speaks nothing else and demands a client certificate.
    """

    password: str | None = None
    user: str | None = None
    prefix: str = "cardhall"
    tls: Certificates | None = None

    def __post_init__(self):
        assert self.password or not self.user, "an ACL user needs a password"

    @property
    def admin_password(self):
        return f"admin-{self.password}" if self.user else self.password

    def directives(self, port):
        """Lines of redis.conf."""
        lines = [f"port {0 if self.tls else port}"]
        if self.tls:
            lines += [
                f"tls-port {port}",
                f'tls-ca-cert-file "{self.tls.ca}"',
                f'tls-cert-file "{self.tls.cert}"',
                f'tls-key-file "{self.tls.key}"',
                "tls-replication yes",
                "tls-cluster yes",
            ]
        if self.password:
            lines += [f'{name} "{self.admin_password}"' for name in ("requirepass", "masterauth")]
        if self.user:
            rights = _RULE.replace("cardhall:", f"{self.prefix}:")
            lines.append(f'user {self.user} on ">{self.password}" {rights}')
        return lines

    def client_options(self):
        """Keywords for a redis-py client with every right."""
        tls = {"ssl_check_hostname": False, "ssl_exclude_verify_flags": [ssl.VERIFY_X509_STRICT]}
        return {"password": self.admin_password} | (
            {"ssl": True, **tls, **self._tls_files()} if self.tls else {}
        )

    def url(self, addresses, *, topology="", path=""):
        scheme = ("rediss" if self.tls else "redis") + (topology and f"+{topology}")
        login = f"{self.user or ''}:{quote(self.password, safe='')}@" if self.password else ""
        query = f"?{urlencode(self._tls_files(), safe='/')}" if self.tls else ""
        return f"{scheme}://{login}{','.join(addresses)}{path}{query}"

    def _tls_files(self):
        return {
            "ssl_ca_certs": str(self.tls.ca),
            "ssl_certfile": str(self.tls.cert),
            "ssl_keyfile": str(self.tls.key),
        }


OPEN = Access()
