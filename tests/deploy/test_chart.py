"""What the chart renders."""

import json
import shutil
import tomllib

import pytest
import yaml

from tests.deploy.chart import (
    EVERY_OPTION,
    EXTERNAL_REDIS,
    VARIANTS,
    container_of,
    parse,
    pod_of,
    render,
    selects,
)
from tests.harness.programs import CHART, CommandError, run
from tests.harness.project import ROOT
from tests.harness.release import export

pytestmark = pytest.mark.deploy

PORTS = "http", "grpc"
GATEWAY = "gateway.enabled=true,gateway.host=a.example,gateway.parentRefs[0].name=public"
LISTENER = "gateway.parentRefs[0].sectionName"
WORKLOADS = "Deployment/cardhall", "StatefulSet/cardhall-redis", "Pod/cardhall-test"


@pytest.fixture(scope="module")
def everything():
    return parse(render(*EVERY_OPTION))


@pytest.mark.parametrize("flags", VARIANTS.values(), ids=VARIANTS)
def test_it_works_with_the_oldest_helm_and_kubernetes_that_it_claims(flags, tmp_path):
    oldest = yaml.safe_load((CHART / "Chart.yaml").read_text())["kubeVersion"][2:6]
    rendered = parse(render(*flags, helm="helm-3.14"))
    built_in = [each for each in rendered.values() if not _is_custom(each)]
    (tmp_path / "chart.yaml").write_text(yaml.safe_dump_all(built_in))
    report = run("kubernetes-validate", "--strict", "-k", oldest, tmp_path / "chart.yaml")
    assert report.count(" passed ") == len(built_in)
    run("helm", "lint", "--strict", CHART, *flags)


def test_an_upgrade_that_reuses_the_releases_values_gets_the_new_defaults(tmp_path):
    """With --reuse-values, Helm reads the old chart's values.yaml in place of today's."""
    chart = shutil.copytree(CHART, tmp_path / "chart")
    shutil.copy(export(ROOT, tmp_path) / CHART.relative_to(ROOT) / "values.yaml", chart)
    reused, fresh = parse(run("helm", "template", "cardhall", chart)), parse(render())
    assert reused.keys() == fresh.keys()
    assert reused["Deployment/cardhall"] == fresh["Deployment/cardhall"]


def _is_custom(resource):
    return resource["apiVersion"].startswith(("monitoring.coreos.com/", "gateway.networking"))


def test_the_default_image_is_the_one_that_make_builds():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    worker = container_of(parse(render())["Deployment/cardhall"])
    assert (worker["image"], worker["imagePullPolicy"]) == (f"cardhall:{version}", "IfNotPresent")
    assert f"-t cardhall:{version} " in run("make", "-n", "image", cwd=ROOT)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("replica=3", "replica"),
        ("image.repo=cardhall", "repo"),
        ("settings.allowAnonymus=true", "allowAnonymus"),
        ("settings.keepFinished=a week", "keepFinished"),
        ("redis.storage.class=fast", "class"),
        ("resources.limit.cpu=1", "limit"),
        ("resources.limits.mem=1Gi", "mem"),
        ("service.type=Loadbalancer", "service/type"),
        ("ingress.enabled=true", "ingress.host"),
        ("gateway.enabled=true", "gateway.parentRefs"),
        ("gateway.enabled=true,gateway.parentRefs[0].name=public", "gateway.host"),
        ("acceptRisk={plain-text}", "acceptRisk"),
        ("settings.waitReplicas=1", "externalRedis"),
    ],
)
def test_a_bad_value_is_refused_by_name(value, named):
    with pytest.raises(CommandError, match=named):
        render("--set", value)


@pytest.mark.parametrize(
    ("exposed", "fix"),
    [
        ("ingress.enabled=true,ingress.host=a.example", "ingress.tlsSecret=my-tls"),
        ("service.type=LoadBalancer", "tls.existingSecret=my-tls"),
        (f"{GATEWAY},gateway.parentRefs[0].port=80", "gateway.parentRefs[0].port=443"),
        (f"{GATEWAY},{LISTENER}=http", f"{LISTENER}=https"),
    ],
)
def test_clear_text_from_outside_needs_the_plaintext_risk(exposed, fix):
    with pytest.raises(CommandError, match=r"clear text\.\n.*, or add plaintext to acceptRisk"):
        render("--set", exposed, "--set", "acceptRisk={data-loss}")
    assert "ACCEPT_RISK" not in render("--set", exposed, "--set", fix)
    accepted = parse(render("--set", exposed, "--set", "acceptRisk={plaintext,data-loss}"))
    variable = {"name": "CARDHALL_ACCEPT_RISK", "value": "plaintext,data-loss"}
    assert variable in container_of(accepted["Deployment/cardhall"])["env"]


def test_only_the_charts_own_redis_is_told_to_rewrite_its_file():
    assert "CARDHALL_SCRUB_AOF" in render()
    assert "CARDHALL_SCRUB_AOF" not in render(*EXTERNAL_REDIS)


def test_no_part_of_the_schema_takes_any_key_it_is_given():
    def lax(schema, path):
        if "properties" in schema and schema.get("additionalProperties") is not False:
            yield path
        for key, part in schema.items():
            if isinstance(part, dict):
                yield from lax(part, f"{path}/{key}")

    assert list(lax(json.loads((CHART / "values.schema.json").read_text()), "")) == []


def test_the_admin_port_is_only_on_the_headless_service(everything):
    carriers = [
        each["spec"].get("clusterIP")
        for each in everything.values()
        if each["kind"] == "Service"
        and any(port["targetPort"] in ("admin", 9090) for port in each["spec"]["ports"])
    ]
    assert carriers == ["None"]


@pytest.mark.parametrize("port", PORTS)
def test_an_ingress_leads_to_its_own_port_and_streams_pass_at_once(everything, port):
    ingress = everything[f"Ingress/cardhall-{port}"]
    ((path,),) = [rule["http"]["paths"] for rule in ingress["spec"]["rules"]]
    assert path["backend"]["service"] == {"name": "cardhall", "port": {"name": port}}
    key, value = {"http": ("proxy-buffering", "off"), "grpc": ("backend-protocol", "GRPC")}[port]
    assert ingress["metadata"]["annotations"][f"nginx.ingress.kubernetes.io/{key}"] == value


@pytest.mark.parametrize("port", PORTS)
def test_a_certificate_made_for_either_ingress_covers_both_hosts(everything, port):
    (tls,) = everything[f"Ingress/cardhall-{port}"]["spec"]["tls"]
    assert tls["hosts"] == ["cards.example.com", "grpc.cards.example.com"]


def test_each_ingress_has_its_own_annotations_and_shares_them_only_by_default(everything):
    def has_issuer(objects):
        ingresses = [objects[f"Ingress/cardhall-{port}"]["metadata"] for port in PORTS]
        return ["cert-manager.io/cluster-issuer" in each["annotations"] for each in ingresses]

    assert has_issuer(everything) == [True, False]
    assert "example.com/protocol" in everything["Ingress/cardhall-grpc"]["metadata"]["annotations"]
    shared = parse(render(*EVERY_OPTION, "--set", "ingress.grpcAnnotations=null"))
    assert has_issuer(shared) == [True, True]


def test_each_route_leads_to_a_port_of_its_protocol_and_no_stream_times_out(everything):
    ports = {port["port"]: port for port in everything["Service/cardhall"]["spec"]["ports"]}

    def backend(rule):
        (reference,) = rule["backendRefs"]
        assert reference["name"] == "cardhall"
        return ports[reference["port"]]["targetPort"], ports[reference["port"]]["appProtocol"]

    http = everything["HTTPRoute/cardhall"]["spec"]["rules"]
    assert {rule["matches"][0]["path"]["value"]: backend(rule) for rule in http} == {
        "/v1/play": ("http", "kubernetes.io/ws"),
        "/": ("http", "http"),
    }
    assert {rule["timeouts"]["request"] for rule in http} == {"0s"}
    (grpc,) = everything["GRPCRoute/cardhall"]["spec"]["rules"]
    assert backend(grpc) == ("grpc", "kubernetes.io/h2c")


@pytest.mark.parametrize(
    ("lift", "on_gke", "expected"),
    [("auto", False, True), ("auto", True, False), ("true", True, True), ("false", False, False)],
)
def test_the_route_sets_no_timeout_where_the_gateway_would_reject_it(lift, on_gke, expected):
    gke = ["--api-versions", "networking.gke.io/v1/GCPBackendPolicy"] * on_gke
    objects = parse(render(*EVERY_OPTION, "--set", f"gateway.liftTimeout={lift}", *gke))
    rules = objects["HTTPRoute/cardhall"]["spec"]["rules"]
    assert {"timeouts" in rule for rule in rules} == {expected}


@pytest.mark.parametrize("kind", ["HTTPRoute", "GRPCRoute"])
def test_routes_leave_the_api_server_no_default_to_fill_in(everything, kind):
    spec = everything[f"{kind}/cardhall"]["spec"]
    (parent,) = spec["parentRefs"]
    assert (parent["group"], parent["kind"]) == ("gateway.networking.k8s.io", "Gateway")
    for rule in spec["rules"]:
        assert rule["backendRefs"][0].items() >= {("group", ""), ("kind", "Service"), ("weight", 1)}


def test_extra_volumes_are_mounted_beside_the_charts_own():
    workers = parse(render(*VARIANTS["external Redis"]))["Deployment/cardhall"]
    volumes, mounts = pod_of(workers)["spec"]["volumes"], container_of(workers)["volumeMounts"]
    assert [volume["name"] for volume in volumes] == ["authority", "tmp", "redis", "tls"]
    assert {mount["name"]: mount["mountPath"] for mount in mounts} == {
        "tmp": "/tmp",
        "authority": "/etc/authority",
        "redis": "/etc/cardhall/redis",
        "tls": "/etc/cardhall/tls",
    }


def test_the_cluster_may_choose_the_user(everything):
    def ids(objects):
        contexts = [pod_of(objects[name])["spec"]["securityContext"] for name in WORKLOADS]
        return [len({"runAsUser", "runAsGroup", "fsGroup"} & set(each)) for each in contexts]

    assert ids(everything) == [0, 0, 0]
    assert ids(parse(render())) == [3, 3, 3]


@pytest.mark.parametrize(
    ("values", "memory"),
    [
        ("redis.maxMemory=1gb", "1280Mi"),
        ("redis.maxMemory=100mb", "125Mi"),
        ("redis.maxMemory=4gb,redis.resources.limits.memory=8Gi", "5120Mi"),
        ("redis.resources.limits.memory=1.1G", "1.1G"),
        ("redis.resources.requests.memory=256Mi", "256Mi"),
    ],
)
def test_redis_requests_the_memory_that_it_may_fill(values, memory):
    redis = container_of(parse(render("--set", values))["StatefulSet/cardhall-redis"])
    assert redis["resources"]["requests"] == {"cpu": "100m", "memory": memory}


def test_workers_keep_to_different_nodes_with_no_zones_and_beside_a_given_affinity(everything):
    workers = everything["Deployment/cardhall"]
    affinity = pod_of(workers)["spec"]["affinity"]
    assert "nodeAffinity" in affinity
    (rule,) = affinity["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]
    assert rule["podAffinityTerm"]["topologyKey"] == "kubernetes.io/hostname"
    assert selects(rule["podAffinityTerm"]["labelSelector"]["matchLabels"], workers)


def test_each_selector_finds_its_own_pods_and_no_others(everything):
    workers, redis, test = WORKLOADS

    def found(selector):
        labels = selector.get("matchLabels", selector)
        return [name for name in (workers, redis, test) if selects(labels, everything[name])]

    for name in ("Service/cardhall", "Service/cardhall-headless", "PodDisruptionBudget/cardhall"):
        assert found(everything[name]["spec"]["selector"]) == [workers]
    for rule in pod_of(everything[workers])["spec"]["topologySpreadConstraints"]:
        assert found(rule["labelSelector"]) == [workers]

    to_redis = everything["NetworkPolicy/cardhall-redis"]["spec"]
    assert found(to_redis["podSelector"]) == [redis]
    assert [found(peer["podSelector"]) for peer in to_redis["ingress"][0]["from"]] == [[workers]]
    to_workers = everything["NetworkPolicy/cardhall"]["spec"]
    assert found(to_workers["podSelector"]) == [workers]
    assert found(to_workers["ingress"][0]["from"][-1]["podSelector"]) == [test]

    monitor = everything["ServiceMonitor/cardhall"]["spec"]["selector"]["matchLabels"]
    assert [
        name
        for name, each in everything.items()
        if each["kind"] == "Service" and monitor.items() <= each["metadata"]["labels"].items()
    ] == ["Service/cardhall-headless"]


def test_the_grace_period_covers_the_pause_and_a_workers_exit(everything):
    workers = everything["Deployment/cardhall"]
    pause = container_of(workers)["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert pod_of(workers)["spec"]["terminationGracePeriodSeconds"] > pause + 5


def test_services_cannot_inject_variables_that_look_like_settings(everything):
    assert pod_of(everything["Deployment/cardhall"])["spec"]["enableServiceLinks"] is False


def test_an_upgrade_leaves_the_number_of_workers_to_the_autoscaler(everything):
    assert "replicas" not in everything["Deployment/cardhall"]["spec"]


def test_with_existing_secrets_every_render_is_the_same():
    assert render() != render()
    assert render(*EVERY_OPTION) == render(*EVERY_OPTION)


def test_an_external_redis_leaves_the_charts_own_out():
    names = parse(render(*EXTERNAL_REDIS, "--set", "networkPolicy.enabled=true"))
    assert [name for name in names if "redis" in name] == []


def test_the_rules_watch_the_job_that_the_monitor_makes(tmp_path):
    objects = parse(render(*EVERY_OPTION, "--namespace", "games", release="east"))
    (endpoint,) = objects["ServiceMonitor/east-cardhall"]["spec"]["endpoints"]
    (job,) = [rule["replacement"] for rule in endpoint["relabelings"]]
    rules = objects["PrometheusRule/east-cardhall"]["spec"]
    for rule in rules["groups"][0]["rules"]:
        assert rule["expr"].count(f'{{namespace="games", job="{job}"') == rule["expr"].count("{")
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_the_dashboard_is_shipped_as_it_is(everything):
    shipped = everything["ConfigMap/cardhall-dashboard"]["data"]["cardhall.json"]
    assert json.loads(shipped) == json.loads((CHART / "files/dashboard.json").read_text())
