"""Runs the chart's pods as plain processes, from nothing but their manifests.

Only addresses change: ports become free ones, a Service's name becomes loopback, and a volume
becomes a temporary folder. Programs come from this machine rather than from the images.
"""

import socket
from base64 import b64decode

from tests.deploy.chart import container_of, parse, pod_of, selects
from tests.harness.ports import HOST, claim_port, release_port
from tests.harness.programs import Daemon, fetch, relocate, run

ENTRYPOINT = ["cardhall"]


class Node:
    def __init__(self, cleanup, manifests):
        self._cleanup = cleanup
        self.places = {port: claim_port() for port in ("50051", "8080", "9090", "6379")}
        for port in self.places.values():
            cleanup.callback(release_port, port)
        self.places |= {'"::"': HOST, "0.0.0.0 -::*": HOST}
        self.objects = parse(relocate(manifests, self.places))
        self._routes = {}

    def start(self, name):
        """Starts a workload's pod, waits until it is ready, and routes its Services to it."""
        workload = self.objects[name]
        pod = self._prepare(workload)
        gates = [kind for kind in ("startupProbe", "readinessProbe") if kind in pod.container]
        pod.ready = lambda: all(self.probe(pod, kind) for kind in gates)
        pod.start()
        for service in self.objects.values():
            if service["kind"] == "Service" and selects(service["spec"]["selector"], workload):
                for port in service["spec"]["ports"]:
                    address = f"{service['metadata']['name']}:{port['port']}"
                    self._routes[address] = f"{HOST}:{_port(pod.container, port['targetPort'])}"
        return pod

    def complete(self, name):
        """Runs a pod to its end, and returns what it printed."""
        pod = self._prepare(self.objects[name])
        return run(*pod.command, env=pod.env, cwd=pod.folder)

    def probe(self, pod, kind):
        """True if the probe succeeds. Otherwise it raises."""
        match pod.container[kind]:
            case {"httpGet": {"port": port, "path": path}}:
                fetch(f"http://{HOST}:{_port(pod.container, port)}{path}")
            case {"tcpSocket": {"port": port}}:
                socket.create_connection((HOST, _port(pod.container, port))).close()
            case probe:
                run(*probe["exec"]["command"], env=pod.env)
        return True

    def _prepare(self, workload):
        pod = Daemon()
        self._cleanup.callback(pod.close)
        pod.container = container = container_of(workload)
        places = self._routes | self._mount(pod, pod_of(workload)["spec"])
        words = container.get("command", ENTRYPOINT) + container.get("args", [])
        pod.command = [relocate(word, places) for word in words]
        pod.env = {name: relocate(value, places) for name, value in self._variables(container)}
        return pod

    def _variables(self, container):
        for variable in container["env"]:
            if "value" in variable:
                yield variable["name"], variable["value"]
                continue
            source = variable["valueFrom"]["secretKeyRef"]
            secret = self._secret(source["name"])
            if source["key"] in secret or not source.get("optional"):
                yield variable["name"], secret[source["key"]]

    def _mount(self, pod, spec):
        volumes = {volume["name"]: volume for volume in spec.get("volumes", [])}
        folders = {}
        for mount in pod.container.get("volumeMounts", []):
            match volumes.get(mount["name"]):
                case {"configMap": {"name": name}}:
                    files = self.objects[f"ConfigMap/{name}"]["data"]
                case {"secret": {"secretName": name}}:
                    files = self._secret(name)
                case {"emptyDir": _}:
                    continue
                case _:
                    assert mount["mountPath"] == pod.container["workingDir"], "data would be lost"
                    files = {}
            for name, text in files.items():
                pod.write(f"{mount['name']}/{name}", text)
            folders[mount["mountPath"]] = pod.folder / mount["name"]
        return folders

    def _secret(self, name):
        return decoded(self.objects[f"Secret/{name}"])


def decoded(secret):
    return {key: b64decode(value).decode() for key, value in secret["data"].items()}


def _port(container, name):
    return next(port["containerPort"] for port in container["ports"] if port["name"] == name)
