"""The chart, as Helm renders it."""

from pathlib import Path

import yaml

from tests.harness.programs import CHART, run

EVERY_OPTION = ("-f", Path(__file__).with_name("every-option.yaml"))
EXTERNAL_REDIS = ("--set", "externalRedis.existingSecret=my-redis")
OWN_TLS = ("--set", "tls.existingSecret=my-tls,externalRedis.rotatingPassword=true")
VARIANTS = {
    "defaults": (),
    "every option": EVERY_OPTION,
    "external Redis": (*EVERY_OPTION, *EXTERNAL_REDIS, *OWN_TLS),
}


def render(*flags, release="cardhall", helm="helm"):
    return run(helm, "template", release, CHART, *flags)


def parse(text):
    """Kubernetes objects by "Kind/name"."""
    found = [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]
    objects = {f"{each['kind']}/{each['metadata']['name']}": each for each in found}
    assert len(objects) == len(found), "two objects have one name"
    return objects


def pod_of(workload):
    """The pod, or the template for one."""
    return workload["spec"].get("template", workload)


def container_of(workload):
    (container,) = pod_of(workload)["spec"]["containers"]
    return container


def selects(selector, workload):
    return selector.items() <= pod_of(workload)["metadata"]["labels"].items()
