"""A real Kubernetes API server. It checks and stores objects, and runs no pods."""

import json
import secrets
import ssl
import urllib.request
from contextlib import ExitStack, contextmanager

from tests.harness.certificates import Certificates
from tests.harness.ports import HOST
from tests.harness.programs import Daemon, fetch, run


@contextmanager
def api_server():
    """Gives the variables that point kubectl and helm at it, and at nothing else."""
    with ExitStack() as stack:
        etcd, server = Daemon(), Daemon()
        stack.callback(etcd.close)
        stack.callback(server.close)
        yield _start_api_server(server, _start_etcd(etcd))


def _start_etcd(etcd):
    clients, peers = (f"http://{HOST}:{etcd.claim_port()}" for _ in range(2))
    etcd.command = [
        "etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    etcd.ready = lambda: "true" in fetch(f"{clients}/health")
    etcd.start()
    return clients


def _start_api_server(server, etcd_url):
    port, token, tls = server.claim_port(), secrets.token_hex(), Certificates(server.folder)
    url = f"https://{HOST}:{port}"
    tokens = server.write("tokens.csv", f"{token},operator,1,system:masters\n")
    server.command = [
        "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        f"--bind-address={HOST}",
        f"--advertise-address={HOST}",
        f"--secure-port={port}",
        f"--tls-cert-file={tls.cert}",
        f"--tls-private-key-file={tls.key}",
        f"--token-auth-file={tokens}",
        f"--service-account-issuer={url}",
        f"--service-account-key-file={tls.key}",
        f"--service-account-signing-key-file={tls.key}",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--endpoint-reconciler-type=none",
    ]
    probe = urllib.request.Request(f"{url}/readyz", headers={"Authorization": f"Bearer {token}"})
    trust = ssl.create_default_context(cafile=tls.ca)
    server.ready = lambda: urllib.request.urlopen(probe, context=trust, timeout=5).read()
    server.start()

    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [
            {"name": "test", "cluster": {"server": url, "certificate-authority": str(tls.ca)}}
        ],
        "users": [{"name": "test", "user": {"token": token}}],
    }
    kubeconfig = server.write("kubeconfig", json.dumps(config))
    return {"KUBECONFIG": str(kubeconfig), "HOME": str(server.folder)}


class Namespace:
    """A new namespace that refuses, and warns of, any pod below the `restricted` level."""

    def __init__(self, env):
        self.env, self.name = env, f"test-{secrets.token_hex(4)}"
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        self.kubectl("create", "namespace", self.name)
        self.kubectl("label", "namespace", self.name, *levels)
        # No controller runs here to make it.
        self.kubectl("create", "serviceaccount", "default")

    def kubectl(self, *words, **options):
        return run("kubectl", "-n", self.name, *words, env=self.env, **options)

    def helm(self, *words):
        return run("helm", "-n", self.name, *words, env=self.env)

    def shell(self, script):
        """Runs commands as an operator would whose context is this namespace."""
        run("kubectl", "config", "set-context", "--current", "--namespace", self.name, env=self.env)
        return run("bash", "-euo", "pipefail", "-c", script, env=self.env)
